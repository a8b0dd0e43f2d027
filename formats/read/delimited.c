/* Delimited text, by libcsv. The delimiter is the one that sets most numbers apart. */
#include "formats/read/formats.h"

#include <csv.h>

enum { SAMPLE_BYTES = 16 << 10, STEP_BYTES = 256 << 10, PIECES_OF_A_NUMBER = 4 };

typedef struct {
    Sheet *sheet;
    char delimiter;
    bool has_quotes, after_return;
    size_t column, line, inner_lines; /* `inner_lines` end inside the row's quoted cells */
} Splitter;

/* Whether a line inside a quoted cell is rather a row of numbers that a stray quote has swallowed. */
static bool looks_like_row(const char *text, const char *end, char delimiter)
{
    size_t delimiters = 0, digits = 0, length = 0;
    for (; text + length < end && text[length] != '\n' && text[length] != '\r'; length++) {
        delimiters += text[length] == delimiter;
        digits += g_ascii_isdigit(text[length]);
    }
    return delimiters >= 2 && digits > delimiters && 3 * digits > length;
}

static bool refuse_quote(const Splitter *splitter)
{
    return fault_set(splitter->sheet->fault, FAULT_UNREADABLE,
                     "A quotation mark on line %zu is not closed where its cell ends. Close or remove it.",
                     splitter->line);
}

static void follow_inner_lines(Splitter *splitter, const char *text, const char *end)
{
    for (; text < end; text++) {
        if (*text != '\n' && (*text != '\r' || (text + 1 < end && text[1] == '\n')))
            continue;
        splitter->inner_lines++;
        if (looks_like_row(text + 1, end, splitter->delimiter))
            refuse_quote(splitter);
    }
}

static void on_cell(void *content, size_t length, void *data)
{
    Splitter *splitter = data;
    const char *text = content;
    if (splitter->has_quotes && length > 0)
        follow_inner_lines(splitter, text, text + length);
    sheet_put(splitter->sheet, splitter->column++, cell_of_text(splitter->sheet->pool, text, length));
}

static void on_line_end(int terminator, void *data)
{
    Splitter *splitter = data;
    bool second_half = terminator == '\n' && splitter->after_return && splitter->column == 0;
    sheet_end_line(splitter->sheet, splitter->line, splitter->column);
    splitter->line += splitter->inner_lines + !second_half;
    splitter->after_return = terminator == '\r';
    splitter->column = splitter->inner_lines = 0;
}

/* By itself, libcsv takes tabs for padding even where they delimit, and so drops blank cells. */
static int is_padding(unsigned char letter)
{
    return letter == ' ';
}

static void split(const char *text, size_t size, char delimiter, Sheet *sheet)
{
    if (delimiter == ' ') {
        aligned_split(text, size, sheet);
        return;
    }
    Splitter splitter = {
        .sheet = sheet, .delimiter = delimiter, .has_quotes = memchr(text, '"', size), .line = 1};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL | CSV_STRICT_FINI);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, delimiter == '\t' ? is_padding : NULL);
    csv_set_blk_size(&parser, MAX(size / 16, 128));
    for (size_t done = 0; done < size && !sheet_failed(sheet); done += STEP_BYTES) {
        size_t step = MIN(size - done, STEP_BYTES);
        if (csv_parse(&parser, text + done, step, on_cell, on_line_end, &splitter) != step)
            fault_no_memory(sheet->fault);
    }
    /* libcsv looks for an open quote only in strict mode, which would also refuse the mark in `3" pipe`. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser, on_cell, on_line_end, &splitter) != 0)
        refuse_quote(&splitter);
    csv_free(&parser);
}

static size_t numbers_set_apart(const char *text, size_t size, char delimiter)
{
    Fault ignored = {0};
    g_autoptr(GString) pool = cell_pool_new(size);
    g_autoptr(Sheet) sheet = sheet_new(pool, &ignored);
    split(text, size, delimiter, sheet);
    size_t count = 0;
    for (size_t row = 0; row < sheet->row_count; row++) {
        size_t numbers = sheet->rows[row].width > 1 ? sheet_count(sheet, row, HOLDS_NUMBER) : 0;
        /* Commas and spaces also stand inside numbers, whose pieces count for less. */
        count += numbers > 1 && !strchr(", ", delimiter) ? PIECES_OF_A_NUMBER * numbers : numbers;
    }
    return count;
}

/* Judged in the middle of a long file, away from titles and footnotes. The first of equals wins. */
static char find_delimiter(const char *text, size_t size)
{
    if (size > 2 * SAMPLE_BYTES) {
        const char *line = memchr(text + size / 2 - SAMPLE_BYTES, '\n', SAMPLE_BYTES);
        text = line ? line : text;
        size = SAMPLE_BYTES;
    }
    char best = ',';
    size_t max = 0;
    for (const char *candidate = "\t;|, "; *candidate; candidate++) {
        size_t count = memchr(text, *candidate, size) ? numbers_set_apart(text, size, *candidate) : 0;
        if (count > max) {
            max = count;
            best = *candidate;
        }
    }
    return best;
}

bool delimited_split(const char *text, size_t size, Sheet *sheet, Report *report)
{
    char delimiter[] = {find_delimiter(text, size), '\0'};
    report_dialect(report, "delimiter", delimiter);
    sheet->delimiter = *delimiter;
    split(text, size, *delimiter, sheet);
    return !sheet_failed(sheet);
}
