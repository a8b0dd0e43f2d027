#include "formats/read/delimited.h"

#include "formats/read/number.h"

#include <csv.h>

enum { SAMPLE_BYTES = 16 << 10, STEP_BYTES = 256 << 10, PIECES_OF_A_NUMBER = 4 };

/* Columns that are set apart by spaces. A blank cell shows only by position, so a line with fewer cells than
 * the one above is laid under it if they line up. */

typedef struct {
    const char *start, *end;
    size_t left, right; /* in characters from the line's start */
    bool is_number;
} Token;

typedef struct {
    size_t count;
    Token token[MAX_TABLE_COLUMNS + 1];
} Line;

static bool is_gap(char letter)
{
    return letter == ' ' || letter == '\t';
}

static Token next_word(const char *at, const char *end, size_t position)
{
    Token word = {.start = at, .left = position, .right = position};
    const char *quote = *at == '"' ? memchr(at + 1, '"', (size_t)(end - at - 1)) : NULL;
    for (; at < end && (!is_gap(*at) || (quote && at < quote)); at++)
        word.right += (*at & 0xc0) != 0x80;
    word.end = at;
    char text[32] = "";
    if ((size_t)(word.end - word.start) < sizeof text)
        memcpy(text, word.start, (size_t)(word.end - word.start));
    word.is_number = number_is_possible(text);
    return word;
}

/* Whether a word carries on the cell before it: as its unit, or in a line whose cells are further apart. */
static bool continues(const Token *cell, const Token *word, bool wide_gaps)
{
    if (word->start - cell->end > 1 || cell->is_number || word->is_number || cell->end[-1] == '"')
        return false;
    bool after_mark = cell->left == 0 && cell->end - cell->start == 1 && strchr("#%", *cell->start);
    bool own_unit = strchr("([", *word->start) && !strchr(")]", cell->end[-1]);
    return wide_gaps || after_mark || own_unit;
}

static void find_cells(const char *start, const char *end, Line *line)
{
    while (end > start && is_gap(end[-1]))
        end--;
    size_t position = 0;
    bool wide_gaps = false;
    line->count = 0;
    for (const char *at = start; at < end && line->count < COUNT_OF(line->token);) {
        for (; is_gap(*at); at++)
            position++;
        if (line->count == 0)
            wide_gaps = memmem(at, (size_t)(end - at), "  ", 2);
        Token word = next_word(at, end, position),
              *cell = line->count > 0 ? &line->token[line->count - 1] : NULL;
        if (cell && continues(cell, &word, wide_gaps))
            *cell = (Token){cell->start, word.end, cell->left, word.right, false};
        else
            line->token[line->count++] = word;
        at = word.end;
        position = word.right;
    }
}

/* Finds for each cell the one above with which it shares an edge. */
static bool lay_under(const Line *line, const Line *above, size_t *columns)
{
    size_t column = 0;
    bool has_number = false;
    for (size_t i = 0; i < line->count; i++) {
        const Token *cell = &line->token[i];
        while (column < above->count && above->token[column].left != cell->left &&
               above->token[column].right != cell->right)
            column++;
        if (column == above->count)
            return false;
        columns[i] = column++;
        has_number |= cell->is_number;
    }
    return has_number;
}

static Cell cell_of_token(GString *pool, const Token *token)
{
    size_t length = (size_t)(token->end - token->start);
    size_t quote = length >= 2 && *token->start == '"' && token->end[-1] == '"';
    return cell_of_text(pool, token->start + quote, length - 2 * quote);
}

static void split_aligned(const char *text, size_t size, Sheet *sheet)
{
    g_autofree Line *lines = g_new(Line, 2);
    Line *line = &lines[0], *above = &lines[1];
    above->count = 0;
    const char *end = text + size;
    for (size_t number = 1; text < end && !sheet_failed(sheet); number++) {
        const char *stop = text;
        while (stop < end && *stop != '\n' && *stop != '\r')
            stop++;
        find_cells(text, stop, line);
        text = stop + (stop < end) + (end - stop >= 2 && stop[0] == '\r' && stop[1] == '\n');

        size_t columns[COUNT_OF(line->token)];
        bool laid = line->count < above->count && lay_under(line, above, columns);
        for (size_t i = 0; i < line->count; i++)
            sheet_put(sheet, laid ? columns[i] : i, cell_of_token(sheet->pool, &line->token[i]));
        sheet_end_line(sheet, number, laid ? 0 : line->count);
        if (line->count > 0 && !laid) {
            Line *free_line = above;
            above = line;
            line = free_line;
        }
    }
}

/* Any other delimiter, by libcsv. */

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

/* Most large files have no quotation marks, and libcsv would spend a seventh of their upload on copies. */
static void split_unquoted(const char *text, size_t size, Splitter *splitter)
{
    const char *cell = text, *end = text + size;
    for (const char *at = text; at <= end; at++) {
        char letter = at < end ? *at : '\n';
        if (letter != splitter->delimiter && letter != '\n' && letter != '\r')
            continue;
        if (letter == splitter->delimiter || at > cell || splitter->column > 0)
            on_cell((char *)cell, (size_t)(at - cell), splitter);
        cell = at + 1;
        if (letter == splitter->delimiter)
            continue;
        on_line_end(letter, splitter);
        if (sheet_failed(splitter->sheet))
            return;
    }
}

static void split(const char *text, size_t size, char delimiter, Sheet *sheet)
{
    if (delimiter == ' ') {
        split_aligned(text, size, sheet);
        return;
    }
    Splitter splitter = {
        .sheet = sheet, .delimiter = delimiter, .has_quotes = memchr(text, '"', size), .line = 1};
    if (!splitter.has_quotes) {
        split_unquoted(text, size, &splitter);
        return;
    }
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
