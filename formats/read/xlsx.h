/* The sheets of an XLSX workbook (ECMA-376), with their cells as a spreadsheet shows them. */
#pragma once

#include "formats/read/package.h"
#include "schema/report.h"

enum { MAX_SHEETS = 128 };

/* A string's runs of text, less their phonetic guides. */
typedef struct {
    GString *text;
    bool in_guide;
} RichText;

typedef struct {
    char *name, *id;
    char *path; /* NULL for a chart */
    bool hidden;
} Tab;

typedef struct {
    Package *package;
    GString *pool;
    Report *report; /* a number's format may name its unit */
    Tab tabs[MAX_SHEETS];
    size_t count;
    char *path;                       /* of the workbook's own part */
    bool from_1904;                   /* dates count from that year, as on early Macs */
    char *strings_path, *styles_path; /* or NULL */
    GArray *strings;                  /* of Cell */
    GByteArray *styles;               /* how each shows a number */
    RichText runs;                    /* of the string that is being read */
} Workbook;

/* Reads all but the sheets. The book starts zeroed, and borrows the other arguments. */
bool workbook_open(Workbook *book, const char *bytes, size_t size, GString *pool, Report *report);
/* The tab must have a path. */
bool workbook_read_sheet(Workbook *book, const Tab *tab, Sheet *sheet);
void workbook_clear(Workbook *book);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workbook, workbook_clear)
