/* Columns that are set apart by spaces. A blank cell shows only by position, so a line with fewer cells than
 * the one above is laid under it if they line up. */
#include "formats/read/formats.h"

#include "formats/read/number.h"

typedef struct {
    const char *start, *end;
    size_t left, right; /* in characters from the line's start */
    bool is_number;
} Span;

typedef struct {
    size_t count;
    Span span[MAX_TABLE_COLUMNS + 1];
} Line;

static bool is_gap(char letter)
{
    return letter == ' ' || letter == '\t';
}

static Span next_word(const char *at, const char *end, size_t position)
{
    Span word = {.start = at, .left = position, .right = position};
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
static bool continues(const Span *cell, const Span *word, bool wide_gaps)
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
    for (const char *at = start; at < end && line->count < COUNT_OF(line->span);) {
        for (; is_gap(*at); at++)
            position++;
        if (line->count == 0)
            wide_gaps = memmem(at, (size_t)(end - at), "  ", 2);
        Span word = next_word(at, end, position),
             *cell = line->count > 0 ? &line->span[line->count - 1] : NULL;
        if (cell && continues(cell, &word, wide_gaps))
            *cell = (Span){cell->start, word.end, cell->left, word.right, false};
        else
            line->span[line->count++] = word;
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
        const Span *cell = &line->span[i];
        while (column < above->count && above->span[column].left != cell->left &&
               above->span[column].right != cell->right)
            column++;
        if (column == above->count)
            return false;
        columns[i] = column++;
        has_number |= cell->is_number;
    }
    return has_number;
}

static Cell cell_of_span(GString *pool, const Span *span)
{
    size_t length = (size_t)(span->end - span->start);
    size_t quote = length >= 2 && *span->start == '"' && span->end[-1] == '"';
    return cell_of_text(pool, span->start + quote, length - 2 * quote);
}

void aligned_split(const char *text, size_t size, Sheet *sheet)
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

        size_t columns[COUNT_OF(line->span)];
        bool laid = line->count < above->count && lay_under(line, above, columns);
        for (size_t i = 0; i < line->count; i++)
            sheet_put(sheet, laid ? columns[i] : i, cell_of_span(sheet->pool, &line->span[i]));
        sheet_end_line(sheet, number, laid ? 0 : line->count);
        if (line->count > 0 && !laid) {
            Line *free_line = above;
            above = line;
            line = free_line;
        }
    }
}
