#include "formats/read/matrix.h"

#include <math.h>

typedef enum { LEFT, TOP, CELLS, PARTS } Part;
enum { TITLE_ROWS = 20, TITLE_COLUMNS = 30, TITLE_WORDS = 4, MIN_USUAL_RPM = 300 };

typedef struct {
    char *text[PARTS]; /* or NULL */
    bool placed;       /* the file shows which label belongs to which edge */
} Labels;

static Family family_of(const char *label)
{
    return label ? quantities[heading_meaning(label, "").quantity].family : FAMILY_NONE;
}

static void set_label(Labels *labels, Part part, const char *text, size_t length)
{
    if (!labels->text[part])
        labels->text[part] = g_strstrip(g_strndup(text, length));
}

/* A title such as "BSFC map of engine 3 [g/kWh], warm" is cut down to its quantity and its unit. */
static void read_title(Labels *labels, const char *title)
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
static void read_corner(Labels *labels, const char *corner)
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

/* Labels stand in the corner, above the edges, or beside the left one. The nearest counts. */
static void find_labels(const Sheet *sheet, const Layout *layout, Labels *labels)
{
    g_autofree char *corner = layout_heading(sheet, layout->names, layout->edge);
    read_corner(labels, corner);
    size_t end = MIN(sheet->row_count, layout->names + TITLE_ROWS);
    for (size_t row = end; row-- > 0 && row + TITLE_ROWS >= layout->names;) {
        size_t width = row < layout->names ? sheet->rows[row].width : layout->edge;
        for (size_t column = 0; column < MIN(width, TITLE_COLUMNS); column++) {
            if (sheet_content(sheet, row, column) != HOLDS_WORDS)
                continue;
            g_autofree char *text = layout_heading(sheet, row, column);
            Family family = family_of(text);
            bool near =
                row + 2 >= layout->names && (row >= layout->names || !sheet_count(sheet, row, HOLDS_NUMBER));
            if (near && (family == FAMILY_SPEED || family == FAMILY_LOAD)) {
                set_label(labels, column > layout->edge ? TOP : LEFT, text, strlen(text));
                labels->placed |= column > layout->edge;
            } else {
                read_title(labels, text);
            }
        }
    }
}

/* Whether every value of the unfolded edge could be an engine's speed in r/min. */
static bool could_be_speeds(const Sheet *points, Part edge)
{
    for (size_t row = 0; row < points->row_count; row++) {
        double by_point = 0, by_comma = 0;
        cell_parse(points->pool, sheet_cell(points, row, edge), '.', &by_point);
        cell_parse(points->pool, sheet_cell(points, row, edge), ',', &by_comma);
        if (fmax(by_point, by_comma) < MIN_USUAL_RPM)
            return false;
    }
    return true;
}

/* People write "speed/torque" whichever edge is which, so the values have their say. Where they contradict
 * labels that were placed, neither is believed. */
static void orient(const Sheet *points, Labels *labels, Report *report)
{
    bool fits[] = {could_be_speeds(points, LEFT), could_be_speeds(points, TOP)};
    for (Part edge = LEFT; edge <= TOP; edge++) {
        const char *other = labels->text[!edge];
        if (!labels->text[edge] &&
            (family_of(other) == FAMILY_LOAD || (!other && fits[edge] && !fits[!edge])))
            labels->text[edge] = g_strdup("speed");
    }
    Part speed = family_of(labels->text[LEFT]) == FAMILY_SPEED ? LEFT : TOP;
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
    for (Part edge = LEFT; labels->placed && edge <= TOP; edge++)
        g_clear_pointer(&labels->text[edge], g_free);
}

/* No engine has a BSFC of zero: it fills the cells above full load. */
static bool unfold(const Sheet *sheet, const Layout *layout, bool zero_is_blank, Sheet *points,
                   Report *report)
{
    size_t width = sheet->rows[layout->names].width, row = layout->first;
    for (; row < sheet->row_count && sheet_content(sheet, row, layout->edge) == HOLDS_NUMBER; row++) {
        const SheetRow *cells = &sheet->rows[row];
        if ((sheet->delimiter == ' ' && sheet_stops_before(sheet, row, width - 1)) ||
            (sheet->delimiter && cells->width > width))
            return fault_set(
                report->fault, FAULT_UNUSABLE,
                "The cells of line %u do not line up with the matrix's top edge. Give every row as "
                "many cells, with n/a in the empty ones.",
                cells->line);
        for (size_t column = layout->edge + 1; column < MIN(width, cells->width); column++) {
            Cell cell = sheet_cell(sheet, row, column);
            double value = NAN;
            if (sheet_content(sheet, row, column) == HOLDS_NOTHING ||
                (zero_is_blank &&
                 (cell_parse(sheet->pool, cell, '.', &value) || cell_parse(sheet->pool, cell, ',', &value)) &&
                 value == 0))
                continue;
            sheet_put(points, LEFT, sheet_cell(sheet, row, layout->edge));
            sheet_put(points, TOP, sheet_cell(sheet, layout->names, column));
            sheet_put(points, CELLS, cell);
            sheet_end_row(points, cells->line);
        }
        if (sheet_failed(points))
            return false;
    }
    Mentions rest = {0};
    for (; row < sheet->row_count; row++)
        if (sheet_count(sheet, row, HOLDS_NUMBER) > 0)
            mentions_add(&rest, sheet->rows[row].line, 0);
    report_mentions(report, &rest, "Left out, as they stand below the matrix");
    return points->row_count > 0 ||
           fault_set(report->fault, FAULT_UNUSABLE, "The matrix has no values. Fill its cells.");
}

Frame *frame_of_matrix(const Sheet *sheet, const Layout *layout, const char *title, Report *report)
{
    static const char *const placeholders[PARTS] = {"left edge", "top edge", "cells"};
    Labels labels = {0};
    find_labels(sheet, layout, &labels);
    read_title(&labels, title);
    QuantityId quantity = heading_meaning(labels.text[CELLS] ? labels.text[CELLS] : "", "").quantity;

    g_autoptr(Sheet) points = sheet_new(sheet->pool, report->fault);
    points->delimiter = sheet->delimiter;
    bool unfolded = unfold(sheet, layout, quantity == QUANTITY_BSFC, points, report);
    orient(points, &labels, report);
    Frame *frame = unfolded ? frame_of_rows(points, NULL, points->row_count, PARTS) : NULL;
    for (Part part = LEFT; part < PARTS; part++) {
        g_autofree char *label = labels.text[part];
        if (frame) {
            heading_set_text(&frame->headings[part], g_strdup(label ? label : placeholders[part]));
            frame->headings[part].unlabelled = !label;
        }
    }
    return frame;
}
