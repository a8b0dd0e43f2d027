/* Workbooks (ECMA-376), written cell by cell in memory. libxlsxwriter needs temporary files, and does not
 * notice when they fail. Text only ever goes into string cells, which a spreadsheet does not evaluate. */
#pragma once

#include "base/fault.h"
#include "schema/table.h"

#define XLSX_MEDIA_TYPE "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

typedef enum { XLSX_PLAIN, XLSX_HEADING, XLSX_BREAKPOINT, XLSX_VALUE, XLSX_DOUBTFUL_VALUE } XlsxStyle;

/* What stays in view, and gets wide columns for its names. */
typedef enum { XLSX_LIST, XLSX_MATRIX, XLSX_PAIRS } XlsxLayout;

/* Starts zeroed, and is ended by `xlsx_finish`. */
typedef struct {
    GPtrArray *sheets; /* of GString: each one's XML */
    GString *names;    /* their elements in the workbook's own part */
    XlsxLayout layout; /* these three are the last sheet's */
    size_t row, column;
} XlsxBook;

/* The name must be one that Excel takes. A matrix gets a colour scale. */
void xlsx_add_sheet(XlsxBook *book, const char *name, XlsxLayout layout);
void xlsx_add_row(XlsxBook *book);
/* The next cell of the row. NaN and NULL leave it blank. */
void xlsx_add_number(XlsxBook *book, double value, XlsxStyle style);
void xlsx_add_text(XlsxBook *book, const char *text, XlsxStyle style);
/* A sheet of a header and the rows. */
void xlsx_add_table(XlsxBook *book, const char *name, const Table *table);
bool xlsx_finish(XlsxBook *book, GString *out, Fault *fault);

/* A workbook of one table. */
bool points_write_xlsx(GString *out, const char *sheet, const Table *table, Fault *fault);
