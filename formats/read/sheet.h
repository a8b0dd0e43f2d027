/* The cells of a file, before anything is known of their meaning. Every format is read into one. */
#pragma once

#include "schema/table.h"

#include <glib.h>

/* How far down a table may start. */
enum { MAX_PREAMBLE_ROWS = 1000 };

/* Where a cell's content is in its sheet's pool: a string or, with CELL_NUMBER set, a double. 0 is blank. */
typedef uint32_t Cell;
/* A blank that a line of text does not even spell out, as it ends before. */
#define CELL_UNWRITTEN 1u
#define CELL_NUMBER 0x80000000u

typedef struct {
    uint32_t first;  /* in `cells` */
    uint32_t line;   /* in the file, from 1 */
    uint16_t width;  /* up to its last filled cell */
    uint16_t fields; /* of text: how many it spells out, blank ones too; 0 where position places the cells */
} SheetRow;

typedef struct {
    GString *pool; /* borrowed, so that a workbook's sheets share their strings */
    Cell *cells;
    SheetRow *rows;
    size_t cell_count, cell_capacity, row_count, row_capacity;
    size_t open;    /* the first cell of the row that is being filled */
    char delimiter; /* of text, where a stray one shifts the cells; else 0 */
    Fault *fault;   /* set when a limit is passed, after which the sheet stops growing */
} Sheet;

GString *cell_pool_new(size_t expected_bytes);
/* Without the spaces around it. */
Cell cell_of_text(GString *pool, const char *text, size_t length);
Cell cell_of_number(GString *pool, double number);

Sheet *sheet_new(GString *pool, Fault *fault);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

void sheet_put(Sheet *sheet, size_t column, Cell cell);
/* Ends the row, even if it is blank. */
void sheet_end_row(Sheet *sheet, size_t line);
/* Ends the row, unless it is blank. */
void sheet_end_line(Sheet *sheet, size_t line, size_t fields);

static inline bool sheet_failed(const Sheet *sheet)
{
    return sheet->fault->kind != FAULT_NONE;
}

static inline Cell sheet_cell(const Sheet *sheet, size_t row, size_t column)
{
    return column < sheet->rows[row].width ? sheet->cells[sheet->rows[row].first + column] : 0;
}

/* Whether a line of text ends without spelling out that column, not even as a blank. */
static inline bool sheet_stops_before(const Sheet *sheet, size_t row, size_t column)
{
    return sheet->rows[row].fields > 0 && sheet->rows[row].fields <= column;
}

/* "" for a blank, and for a cell that the file held as a number. */
static inline const char *cell_text(const GString *pool, Cell cell)
{
    return pool->str + (cell & CELL_NUMBER ? 0 : cell);
}

static inline const char *sheet_text(const Sheet *sheet, size_t row, size_t column)
{
    return cell_text(sheet->pool, sheet_cell(sheet, row, column));
}

bool cell_parse(const GString *pool, Cell cell, char decimal, double *number);
/* A new string, for any cell. */
char *cell_spelled(const GString *pool, Cell cell);

typedef enum { HOLDS_NOTHING, HOLDS_NUMBER, HOLDS_WORDS } Content;

/* A number under either decimal mark counts; "n/a" and NaN are nothing. */
Content cell_content(const GString *pool, Cell cell);

static inline Content sheet_content(const Sheet *sheet, size_t row, size_t column)
{
    return cell_content(sheet->pool, sheet_cell(sheet, row, column));
}

size_t sheet_count(const Sheet *sheet, size_t row, Content content);
