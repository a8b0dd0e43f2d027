#include "formats/read/matrix.h"

#include "formats/read/labels.h"

#include <math.h>

typedef enum { LEFT, TOP, CELLS, PARTS } MatrixPart;
enum { TITLE_ROWS = 20, TITLE_COLUMNS = 30, TITLE_WORDS = 4, MIN_USUAL_RPM = 300 };

typedef struct {
    char *text[PARTS]; /* or NULL */
    bool placed;       /* the file shows which label belongs to which edge */
    bool left_is_beside_top;
} MatrixLabels;

static Family family_of(const char *label)
{
    return label ? quantities[heading_meaning(label, "").quantity].family : FAMILY_NONE;
}

static void set_label(MatrixLabels *labels, MatrixPart part, const char *text, size_t length)
{
    if (!labels->text[part])
        labels->text[part] = g_strstrip(g_strndup(text, length));
}

/* A title such as "BSFC map of engine 3 [g/kWh], warm" is cut down to its quantity and its unit. */
static void read_title(MatrixLabels *labels, const char *title)
{
    if (family_of(title) == FAMILY_FUEL && heading_meaning(title, "").unit)
        set_label(labels, CELLS, title, strlen(title));
    const char *end = title;
    for (int words = 0; words < TITLE_WORDS && *end && !labels->text[CELLS]; words++) {
        end += 1 + strcspn(end + 1, " ,:([");
        g_autofree char *name = g_strndup(title, (size_t)(end - title));
        if (family_of(name) != FAMILY_FUEL)
            continue;
        for (const char *stop = end; *stop;) {
            stop += 1 + strcspn(stop + 1, " ,");
            g_autofree char *start = g_strndup(title, (size_t)(stop - title));
            for (QuantityId id = QUANTITY_FUEL; id <= QUANTITY_EFFICIENCY && !labels->text[CELLS]; id++) {
                const Unit *unit = heading_unit(start, id);
                if (unit)
                    labels->text[CELLS] = g_strdup_printf("%s [%s]", name, unit->symbol);
            }
        }
        /* "Fuel: diesel" is no label, and nor is one with a strange unit. */
        if (heading_meaning(name, "").unit && !heading_meaning(title, "").claim)
            set_label(labels, CELLS, name, strlen(name));
    }
}

/* "cells: left \ top", or "left / top" in either order, or one label. */
static void read_corner(MatrixLabels *labels, const char *corner)
{
    const char *colon = strchr(corner, ':'), *backslash = strchr(corner, '\\');
    if (backslash) {
        if (colon && colon < backslash) {
            set_label(labels, CELLS, corner, (size_t)(colon - corner));
            corner = colon + 1;
        }
        set_label(labels, LEFT, corner, (size_t)(backslash - corner));
        set_label(labels, TOP, backslash + 1, strlen(backslash + 1));
        labels->placed = true;
        return;
    }
    for (const char *slash = corner; (slash = strpbrk(slash, "/|")); slash++) {
        g_autofree char *left = g_strndup(corner, (size_t)(slash - corner));
        Family first = family_of(g_strstrip(left)), second = family_of(slash + 1);
        if (MIN(first, second) == FAMILY_SPEED && MAX(first, second) == FAMILY_LOAD) {
            set_label(labels, LEFT, left, strlen(left));
            set_label(labels, TOP, slash + 1, strlen(slash + 1));
            return;
        }
    }
    Family family = family_of(corner);
    if (family == FAMILY_SPEED || family == FAMILY_LOAD)
        set_label(labels, LEFT, corner, strlen(corner));
    else
        read_title(labels, corner);
}

/* A new string: a cell's words, with the unit that may stand in the cell below. */
static char *label_at(const Sheet *sheet, size_t row, size_t column)
{
    g_autofree char *text = layout_heading(sheet, row, column);
    g_autofree char *below = layout_heading(sheet, row + 1 < sheet->row_count ? row + 1 : NO_ROW, column);
    g_autofree char *both = g_strconcat(text, " ", below, NULL);
    return heading_is_unit(below) && heading_meaning(both, "").unit ? g_steal_pointer(&both)
                                                                    : g_steal_pointer(&text);
}

/* A label of speed or load near the edges. One that is left of the corner, in line with the top edge, gives
 * way to one that stands over the left edge. */
static void place_label(MatrixLabels *labels, const char *text, bool over_top, bool over_left)
{
    char **left = &labels->text[LEFT];
    if (over_left && labels->left_is_beside_top && !labels->text[TOP] &&
        family_of(*left) != family_of(text)) {
        labels->text[TOP] = g_steal_pointer(left);
        labels->placed = true;
    }
    set_label(labels, over_top ? TOP : LEFT, text, strlen(text));
    labels->placed |= over_top;
}

/* Where the edges have other names, such as throttle and speed, the cells may hold the load. */
static bool may_name_cells(const MatrixLabels *labels, const char *text)
{
    QuantityId id = heading_meaning(text, "").quantity;
    for (MatrixPart edge = LEFT; edge <= TOP; edge++)
        if (!labels->text[edge] || heading_meaning(labels->text[edge], "").quantity == id)
            return false;
    return quantities[id].family == FAMILY_LOAD;
}

/* Labels stand in the corner, above the edges, or beside the left one. The nearest counts. */
static void find_labels(const Sheet *sheet, const Layout *layout, MatrixLabels *labels)
{
    g_autofree char *corner = layout_heading(sheet, layout->names, layout->edge), *load = NULL;
    read_corner(labels, corner);
    size_t end = MIN(sheet->row_count, layout->names + TITLE_ROWS);
    for (size_t row = end; row-- > 0 && row + TITLE_ROWS >= layout->names;) {
        size_t width = row < layout->names ? sheet->rows[row].width : layout->edge;
        for (size_t column = 0; column < MIN(width, TITLE_COLUMNS); column++) {
            if (sheet_content(sheet, row, column) != HOLDS_WORDS)
                continue;
            g_autofree char *text = label_at(sheet, row, column);
            g_autofree char *above = row > 0 ? label_at(sheet, row - 1, column) : NULL;
            if (above && heading_is_unit(text) && g_str_has_suffix(above, text))
                continue;
            Family family = family_of(text);
            bool is_setting = row < layout->names && sheet_count(sheet, row, HOLDS_NUMBER) > 0;
            if (!load && !is_setting && may_name_cells(labels, text)) {
                load = g_steal_pointer(&text);
            } else if (row + 2 < layout->names || is_setting ||
                       (family != FAMILY_SPEED && family != FAMILY_LOAD)) {
                read_title(labels, text);
            } else {
                labels->left_is_beside_top |= row == layout->names && !labels->text[LEFT];
                place_label(labels, text, column > layout->edge, column == layout->edge);
            }
        }
    }
    if (load)
        set_label(labels, CELLS, load, strlen(load));
}

/* Whether every value of the unfolded edge could be an engine's speed in r/min. */
static bool could_be_speeds(const Frame *frame, MatrixPart edge)
{
    for (size_t row = 0; row < frame->row_count; row++) {
        double by_point = 0, by_comma = 0;
        cell_parse(frame->pool, frame->headings[edge].cells[row], '.', &by_point);
        cell_parse(frame->pool, frame->headings[edge].cells[row], ',', &by_comma);
        if (fmax(by_point, by_comma) < MIN_USUAL_RPM)
            return false;
    }
    return true;
}

/* People write "speed/torque" whichever edge is which, so the values have their say. Where they contradict
 * labels that were placed, neither is believed. An edge without a label is the speed only if that may be in
 * r/min. */
static void orient(const Frame *frame, MatrixLabels *labels, Report *report)
{
    bool fits[] = {could_be_speeds(frame, LEFT), could_be_speeds(frame, TOP)};
    for (MatrixPart edge = LEFT; edge <= TOP; edge++) {
        const char *other = labels->text[!edge];
        bool is_speed =
            other ? family_of(other) == FAMILY_LOAD && (fits[LEFT] || fits[TOP]) : fits[edge] && !fits[!edge];
        if (!labels->text[edge] && is_speed)
            labels->text[edge] = g_strdup("speed");
    }
    MatrixPart speed = family_of(labels->text[LEFT]) == FAMILY_SPEED ? LEFT : TOP;
    if (family_of(labels->text[speed]) != FAMILY_SPEED ||
        heading_meaning(labels->text[speed], "").unit != quantities[QUANTITY_SPEED].units)
        return;
    if (fits[LEFT] == fits[TOP] && !labels->placed)
        report_warn(report, "The matrix was read with speeds along its %s edge.",
                    speed == LEFT ? "left" : "top");
    if (fits[speed] || !fits[!speed])
        return;
    char *left = labels->text[LEFT];
    labels->text[LEFT] = labels->text[TOP];
    labels->text[TOP] = left;
    for (MatrixPart edge = LEFT; labels->placed && edge <= TOP; edge++)
        g_clear_pointer(&labels->text[edge], g_free);
}

static bool is_total(const Sheet *sheet, const Layout *layout, size_t row)
{
    const char *label = layout->edge > 0 ? sheet_text(sheet, row, layout->edge - 1) : "";
    return *label && heading_is_one_of(label, total_words);
}

/* Whether a row in the midst of a matrix has lost its edge's number, and is not the top of another matrix. */
static bool is_damaged(const Sheet *sheet, const Layout *layout, size_t row)
{
    size_t edge = layout->edge;
    return row + 1 < sheet->row_count && sheet->rows[row + 1].line == sheet->rows[row - 1].line + 2 &&
           sheet_content(sheet, row + 1, edge) == HOLDS_NUMBER && sheet_count(sheet, row, HOLDS_NUMBER) > 0 &&
           !strchr(sheet_text(sheet, row, edge), '\\') &&
           !cell_equal(sheet->pool, sheet_cell(sheet, row, edge + 1),
                       sheet_cell(sheet, layout->names, edge + 1));
}

size_t matrix_end(const Sheet *sheet, const Layout *layout)
{
    size_t end = layout->first + 1;
    while (end < sheet->row_count && !is_total(sheet, layout, end) &&
           (sheet_content(sheet, end, layout->edge) == HOLDS_NUMBER || is_damaged(sheet, layout, end)))
        end++;
    return end;
}

static bool check_edge_cell(const Sheet *sheet, size_t row, size_t column, MatrixPart edge, Fault *fault)
{
    return sheet_content(sheet, row, column) == HOLDS_NUMBER ||
           fault_set(fault, FAULT_UNUSABLE,
                     "The matrix's %s edge has \"%.60s\" in line %u, column %zu, which is no number. Correct "
                     "it, with any unit in the corner, or remove its %s.",
                     edge == TOP ? "top" : "left", sheet_text(sheet, row, column), sheet->rows[row].line,
                     column + 1, edge == TOP ? "column" : "line");
}

static bool check_edges(const Sheet *sheet, const Layout *layout, Fault *fault)
{
    for (size_t column = layout->edge + 1; column < sheet->rows[layout->names].width; column++)
        if (!sheet->hidden_columns[column] && !check_edge_cell(sheet, layout->names, column, TOP, fault))
            return false;
    for (size_t row = layout->first; row < sheet->row_count; row++)
        if (!sheet->rows[row].hidden && !check_edge_cell(sheet, row, layout->edge, LEFT, fault))
            return false;
    return true;
}

static bool check_rows(const Sheet *sheet, const Layout *layout, Fault *fault)
{
    size_t width = sheet->rows[layout->names].width;
    for (size_t row = layout->first; row < sheet->row_count; row++)
        if ((sheet->delimiter == ' ' && sheet_stops_before(sheet, row, width - 1)) ||
            (sheet->delimiter && sheet->rows[row].width > width))
            return fault_set(
                fault, FAULT_UNUSABLE,
                "The cells of line %u do not line up with the matrix's top edge. Give every row as "
                "many cells, with n/a in the empty ones.",
                sheet->rows[row].line);
    return true;
}

static Frame *unfold(const Sheet *sheet, const Layout *layout, Fault *fault)
{
    static const char *const placeholders[PARTS] = {"left edge", "top edge", "cells"};
    size_t width = sheet->rows[layout->names].width;
    size_t count = (sheet->row_count - layout->first) * (width - layout->edge - 1);
    if (!check_edges(sheet, layout, fault) || !check_rows(sheet, layout, fault) ||
        !table_check_size(count, PARTS, fault))
        return NULL;
    Frame *frame = frame_new(sheet->pool, count);
    frame->point_is_usual = sheet->delimiter == ',';
    for (MatrixPart part = LEFT; part < PARTS; part++)
        frame_add(frame, placeholders[part])->in_matrix = part == CELLS;
    RowLabels labels = labels_above(sheet, layout->names, 0, MAX_TABLE_COLUMNS);
    for (size_t row = layout->first, point = 0; row < sheet->row_count; row++)
        for (size_t column = layout->edge + 1; column < width; column++, point++) {
            frame->rows[point] = (FrameRow){sheet->rows[row].line, labels, sheet->rows[row].hidden};
            frame->headings[LEFT].cells[point] = sheet_cell(sheet, row, layout->edge);
            frame->headings[TOP].cells[point] = sheet_cell(sheet, layout->names, column);
            if (!sheet->hidden_columns[column] && sheet_content(sheet, row, column) != HOLDS_NOTHING)
                frame->headings[CELLS].cells[point] = sheet_cell(sheet, row, column);
        }
    return frame;
}

static void warn_of_hidden_columns(const Sheet *sheet, const Layout *layout, Report *report)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t column = layout->edge + 1; column < sheet->rows[layout->names].width; column++) {
        g_autofree char *top = layout_heading(sheet, layout->names, column);
        if (sheet->hidden_columns[column])
            g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "", top);
    }
    if (list->len > 0)
        report_warn(report, "Left out, as the workbook hides them: the matrix's columns under %.600s.",
                    list->str);
}

Frame *frame_of_matrix(const Sheet *sheet, const Layout *layout, const char *title, Report *report)
{
    Frame *frame = unfold(sheet, layout, report->fault);
    if (!frame)
        return NULL;
    warn_of_hidden_columns(sheet, layout, report);
    MatrixLabels labels = {0};
    find_labels(sheet, layout, &labels);
    read_title(&labels, title);
    orient(frame, &labels, report);
    for (MatrixPart part = LEFT; part < PARTS; part++) {
        frame->headings[part].unlabelled = !labels.text[part];
        if (labels.text[part])
            heading_set_text(&frame->headings[part], labels.text[part]);
    }
    return frame;
}
