/* The cells of a file, before anything is known of their meaning. Every format is read into one. */
#pragma once

#include "schema/table.h"

#include <glib.h>

/* How far down a table may start. */
enum { MAX_PREAMBLE_ROWS = 1000 };

/* What a compressed file may inflate to. */
enum { MAX_INFLATED_BYTES = 256 << 20 };

/* Where a cell's content is in its sheet's pool: a string or, with CELL_NUMBER set, a double. 0 is blank. */
typedef uint32_t Cell;
/* A blank that a line of text does not even spell out, as it ends before. */
#define CELL_UNWRITTEN 1u
#define CELL_NUMBER 0x80000000u
/* With CELL_NUMBER: the file shows it with a per cent sign. */
#define CELL_PERCENT 0x40000000u

typedef struct {
    uint32_t first;  /* in `cells` */
    uint32_t line;   /* in the file, from 1 */
    uint16_t width;  /* up to its last filled cell */
    uint16_t fields; /* of text: how many it spells out, blank ones too; 0 where position places the cells */
    bool hidden;     /* in a workbook, by hand or by a filter */
} SheetRow;

typedef struct {
    GString *pool; /* borrowed, so that a workbook's sheets share their strings */
    Cell *cells;
    SheetRow *rows;
    size_t cell_count, cell_capacity, row_count, row_capacity;
    size_t charged;                         /* to the budget of memory, for the cells and rows */
    size_t pool_size;                       /* when the pool was last charged */
    size_t open;                            /* the first cell of the row that is being filled */
    char delimiter;                         /* of text, where a stray one shifts the cells; else 0 */
    bool hidden_columns[MAX_TABLE_COLUMNS]; /* in a workbook */
    Fault *fault; /* set when a limit is passed, after which the sheet stops growing */
} Sheet;

GString *cell_pool_new(size_t expected_bytes);
/* Without the spaces around it. */
Cell cell_of_text(GString *pool, const char *text, size_t length);
Cell cell_of_number(GString *pool, double number);

Sheet *sheet_new(GString *pool, Fault *fault);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

/* A new sheet of the columns from `left` to before `right`, less the rows that are blank there. */
Sheet *sheet_crop(const Sheet *sheet, size_t left, size_t right);

void sheet_put(Sheet *sheet, size_t column, Cell cell);
/* Ends the row, even if it is blank. */
void sheet_end_row(Sheet *sheet, size_t line);
/* Ends the row, unless it is blank. */
void sheet_end_line(Sheet *sheet, size_t line, size_t fields);

/* The rows from `first` to before `end`, as a sheet that borrows them. */
static inline Sheet sheet_slice(const Sheet *sheet, size_t first, size_t end)
{
    Sheet slice = *sheet;
    slice.rows += first;
    slice.row_count = MIN(end, sheet->row_count) - first;
    return slice;
}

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
/* Its number under either decimal mark, the point first, without any per cent sign; else NaN. For telling
 * what a cell is, before the file's mark is known. */
double cell_estimate(const GString *pool, Cell cell);
bool cell_is_percentage(const GString *pool, Cell cell);
/* Whether two cells hold the same text or the same number. */
bool cell_equal(const GString *pool, Cell cell, Cell other);
/* A new string, for any cell. */
char *cell_spelled(const GString *pool, Cell cell);

typedef enum { HOLDS_NOTHING, HOLDS_NUMBER, HOLDS_WORDS } Content;

/* A number under either decimal mark counts, and so does "35 %"; "n/a" and NaN are nothing. */
Content cell_content(const GString *pool, Cell cell);

static inline Content sheet_content(const Sheet *sheet, size_t row, size_t column)
{
    return cell_content(sheet->pool, sheet_cell(sheet, row, column));
}

size_t sheet_count(const Sheet *sheet, size_t row, Content content);
