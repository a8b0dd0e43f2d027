#include "formats/read/sheet.h"

#include "base/memory.h"
#include "formats/read/number.h"

#include <math.h>

GString *cell_pool_new(size_t expected_bytes)
{
    /* The texts of the two kinds of blank. */
    return g_string_append_len(g_string_sized_new(expected_bytes + 2), "\0", 2);
}

/* The length of a leading space: plain, no-break, ideographic, or of zero width. */
static size_t space_length(const char *text, size_t length)
{
    if (length >= 1 && (unsigned char)*text <= ' ')
        return 1;
    if (length >= 2 && memcmp(text, "\u00a0", 2) == 0)
        return 2;
    return length >= 3 && (memcmp(text, "\u3000", 3) == 0 || memcmp(text, "\ufeff", 3) == 0) ? 3 : 0;
}

static size_t trailing_space_length(const char *text, size_t length)
{
    for (size_t size = 1; size <= MIN(length, 3); size++)
        if (space_length(text + length - size, size) == size)
            return size;
    return 0;
}

static bool is_visible_ascii(char letter)
{
    return letter > ' ' && letter <= '~';
}

Cell cell_of_text(GString *pool, const char *text, size_t length)
{
    for (size_t size; length > 0 && !is_visible_ascii(*text) && (size = space_length(text, length));) {
        text += size;
        length -= size;
    }
    for (size_t size;
         length > 0 && !is_visible_ascii(text[length - 1]) && (size = trailing_space_length(text, length));)
        length -= size;
    if (length == 0)
        return 0;
    size_t start = pool->len, end = start + length + 1;
    if (end >= pool->allocated_len)
        g_string_set_size(pool, end);
    pool->len = end;
    memcpy(pool->str + start, text, length);
    pool->str[end - 1] = '\0';
    return (Cell)start;
}

Cell cell_of_number(GString *pool, double number)
{
    Cell cell = (Cell)pool->len | CELL_NUMBER;
    g_string_append_len(pool, (const char *)&number, sizeof number);
    return cell;
}

Sheet *sheet_new(GString *pool, Fault *fault)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){.pool = pool, .pool_size = pool->len, .fault = fault};
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    if (!sheet)
        return;
    memory_refund(sheet->charged);
    g_free(sheet->cells);
    g_free(sheet->rows);
    g_free(sheet);
}

/* Makes room for a whole row, so that `sheet_put` seldom has to. */
static bool reserve_row(Sheet *sheet)
{
    if (sheet->open > MAX_TABLE_CELLS + MAX_PREAMBLE_ROWS * MAX_TABLE_COLUMNS)
        return table_check_size(MAX_TABLE_ROWS, MAX_TABLE_COLUMNS, sheet->fault);
    sheet->cell_capacity = MIN(2 * sheet->open, sheet->open + MAX_TABLE_CELLS / 16) + 2 * MAX_TABLE_COLUMNS;
    sheet->cells = g_renew(Cell, sheet->cells, sheet->cell_capacity);
    return true;
}

void sheet_put(Sheet *sheet, size_t column, Cell cell)
{
    if (!cell || (column >= MAX_TABLE_COLUMNS && !table_check_size(0, column + 1, sheet->fault)))
        return;
    size_t index = sheet->open + column;
    if (index >= sheet->cell_capacity && !reserve_row(sheet))
        return;
    while (sheet->cell_count < index)
        sheet->cells[sheet->cell_count++] = 0;
    sheet->cells[index] = cell;
    sheet->cell_count = MAX(sheet->cell_count, index + 1);
}

void sheet_end_row(Sheet *sheet, size_t line)
{
    if (sheet->row_count == MAX_TABLE_ROWS + 2 * MAX_PREAMBLE_ROWS) {
        table_check_size(sheet->row_count, 0, sheet->fault);
        return;
    }
    size_t bytes = sheet->cell_capacity * sizeof(Cell) + sheet->row_capacity * sizeof(SheetRow);
    if (!memory_charge(bytes - sheet->charged + sheet->pool->len - sheet->pool_size))
        fault_no_memory(sheet->fault);
    sheet->charged = bytes;
    sheet->pool_size = sheet->pool->len;
    if (sheet->row_count == sheet->row_capacity) {
        sheet->row_capacity = 2 * sheet->row_count + 16;
        sheet->rows = g_renew(SheetRow, sheet->rows, sheet->row_capacity);
    }
    sheet->rows[sheet->row_count++] = (SheetRow){
        .first = (uint32_t)sheet->open,
        .line = (uint32_t)line,
        .width = (uint16_t)(sheet->cell_count - sheet->open),
    };
    sheet->open = sheet->cell_count;
}

void sheet_end_line(Sheet *sheet, size_t line, size_t fields)
{
    if (sheet->cell_count == sheet->open)
        return;
    sheet_end_row(sheet, line);
    sheet->rows[sheet->row_count - 1].fields = (uint16_t)MIN(fields, UINT16_MAX);
}

Sheet *sheet_crop(const Sheet *sheet, size_t left, size_t right)
{
    Sheet *crop = sheet_new(sheet->pool, sheet->fault);
    crop->delimiter = sheet->delimiter;
    memcpy(crop->hidden_columns, sheet->hidden_columns + left, (right - left) * sizeof(bool));
    for (size_t row = 0; row < sheet->row_count; row++) {
        for (size_t column = left; column < MIN(right, sheet->rows[row].width); column++)
            sheet_put(crop, column - left, sheet_cell(sheet, row, column));
        if (crop->cell_count > crop->open) {
            sheet_end_row(crop, sheet->rows[row].line);
            crop->rows[crop->row_count - 1].hidden = sheet->rows[row].hidden;
        }
    }
    return crop;
}

bool cell_parse(const GString *pool, Cell cell, char decimal, double *number)
{
    if (!(cell & CELL_NUMBER))
        return cell && number_parse(pool->str + cell, decimal, number);
    memcpy(number, pool->str + (cell & ~(CELL_NUMBER | CELL_PERCENT)), sizeof *number);
    return true;
}

double cell_estimate(const GString *pool, Cell cell)
{
    double number = NAN;
    const char *text = cell_text(pool, cell);
    if (g_ascii_isalpha(*text) || cell_parse(pool, cell, '.', &number) ||
        cell_parse(pool, cell, ',', &number))
        return number;
    return number_parse_percentage(text, '.', &number) || number_parse_percentage(text, ',', &number) ? number
                                                                                                      : NAN;
}

bool cell_is_percentage(const GString *pool, Cell cell)
{
    return cell & CELL_PERCENT ||
           (g_str_has_suffix(cell_text(pool, cell), "%") && !isnan(cell_estimate(pool, cell)));
}

bool cell_equal(const GString *pool, Cell cell, Cell other)
{
    if (cell == other || (cell | other) & CELL_NUMBER)
        return cell == other || cell_estimate(pool, cell) == cell_estimate(pool, other);
    return g_str_equal(cell_text(pool, cell), cell_text(pool, other));
}

char *cell_spelled(const GString *pool, Cell cell)
{
    if (!(cell & CELL_NUMBER))
        return g_strdup(cell_text(pool, cell));
    double number = cell_estimate(pool, cell);
    if (cell & CELL_PERCENT)
        return g_strdup_printf("%.15g%%", number);
    g_autofree char *brief = g_strdup_printf("%.15g", number);
    return g_ascii_strtod(brief, NULL) == number ? g_steal_pointer(&brief) : g_strdup_printf("%.17g", number);
}

Content cell_content(const GString *pool, Cell cell)
{
    if (cell <= CELL_UNWRITTEN)
        return HOLDS_NOTHING;
    if (!isnan(cell_estimate(pool, cell)))
        return HOLDS_NUMBER;
    const char *text = cell_text(pool, cell);
    return number_is_absent(text) || number_is_not_finite(text) ? HOLDS_NOTHING : HOLDS_WORDS;
}

size_t sheet_count(const Sheet *sheet, size_t row, Content content)
{
    size_t count = 0;
    for (size_t column = 0; column < sheet->rows[row].width; column++)
        count += sheet_content(sheet, row, column) == content;
    return count;
}
