/* The cells of an XLSX workbook (ECMA-376, SpreadsheetML), as its user sees them. */
#pragma once

#include "formats/read/package.h"
#include "formats/read/sheet.h"
#include "schema/report.h"

/* What a workbook's sheets share. */
typedef struct {
    GString *pool;      /* borrowed */
    Report *report;     /* borrowed; a number's format may name its unit */
    GArray *strings;    /* of Cell */
    GByteArray *styles; /* how each shows a number */
} SharedParts;

SharedParts shared_parts_new(GString *pool, Report *report);
void shared_parts_clear(SharedParts *shared);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SharedParts, shared_parts_clear)

bool shared_parts_read_strings(SharedParts *shared, Package *package, const char *path);
bool shared_parts_read_styles(SharedParts *shared, Package *package, const char *path);

bool worksheet_read(Package *package, const char *path, const SharedParts *shared, Sheet *sheet);
