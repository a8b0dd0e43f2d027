/* DCM, the calibration exchange format of ETAS INCA and Vector's tools: a KENNFELD for each layer that is
 * shown, or a KENNLINIE if the grid has one input. */
#include "formats/write/export.h"
#include "formats/write/number.h"

enum { VALUES_PER_LINE = 6, LONGEST_LINE = 132 /* ETAS's limit */, LONGEST_NUMBER = 24 };

/* DCM is ASCII, and its tools spell some units in their own way. */
static void unit_append(GString *out, const char *keyword, const char *unit)
{
    g_autoptr(GString) spelt = g_string_new(g_str_equal(unit, "r/min") ? "rpm" : export_unit(unit));
    g_string_replace(spelt, "°", "deg", 0);
    g_string_replace(spelt, "µ", "u", 0);
    g_autofree char *ascii = export_ascii(spelt->str);
    g_string_append_printf(out, "   %s \"%s\"\n", keyword, g_strdelimit(ascii, "\"", ' '));
}

static void list_append(GString *out, const char *keyword, const double *values, size_t count)
{
    for (size_t index = 0, in_line = 0, line_start = 0; index < count; index++, in_line++) {
        if (index == 0 || in_line == VALUES_PER_LINE ||
            out->len - line_start + 1 + LONGEST_NUMBER > LONGEST_LINE) {
            line_start = g_string_append(out, index > 0 ? "\n" : "")->len;
            g_string_append_printf(out, "   %s", keyword);
            in_line = 0;
        }
        g_string_append_c(out, ' ');
        number_append(out, values[index]);
    }
    g_string_append_c(out, '\n');
}

static char *label_of(const Map *map, const Column *layer)
{
    if (map->label && map->shown_count == 1)
        return g_strdup(map->label);
    g_autofree char *name = export_identifier(g_str_equal(layer->name, "bsfc_g_kwh") ? "bsfc" : layer->name);
    g_autofree char *upper = g_ascii_strup(name, -1);
    if (map->label)
        return g_strconcat(map->label, "_", upper, NULL);
    return g_strconcat(upper, grid_has_y(map->grid) ? "_MAP" : "_CURVE", NULL);
}

/* Its label is that of `named`, with a suffix. */
static bool layer_append(GString *out, const Map *map, const Column *layer, const Column *named,
                         const char *suffix, Fault *fault)
{
    if (!export_check_filled(map, layer, fault))
        return false;
    const Grid *grid = map->grid;
    g_autofree char *stem = label_of(map, named), *label = g_strconcat(stem, suffix, NULL),
                    *name = export_identifier(layer->name);
    if (grid_has_y(grid))
        g_string_append_printf(out, "\nKENNFELD %s %zu %zu\n", label, grid->x.count, grid->y.count);
    else
        g_string_append_printf(out, "\nKENNLINIE %s %zu\n", label, grid->x.count);
    g_string_append_printf(out, "   LANGNAME \"%s\"\n",
                           g_str_equal(name, "bsfc_g_kwh") ? "Brake specific fuel consumption" : name);
    unit_append(out, "EINHEIT_X", grid->x.input.unit);
    if (grid_has_y(grid))
        unit_append(out, "EINHEIT_Y", grid->y.input.unit);
    unit_append(out, "EINHEIT_W", column_unit(layer));
    list_append(out, "ST/X", grid->x.values, grid->x.count);
    for (size_t y = 0; y < grid->y.count; y++) {
        if (grid_has_y(grid))
            list_append(out, "ST/Y", &grid->y.values[y], 1);
        list_append(out, "WERT", layer->values + y * grid->x.count, grid->x.count);
    }
    g_string_append(out, "END\n");
    return true;
}

bool map_write_dcm(GString *out, const Map *map, Fault *fault)
{
    g_string_append(out, "KONSERVIERUNG_FORMAT 2.0\n\n");
    g_autoptr(GPtrArray) comments = export_lines();
    export_add_origin(comments, map);
    export_add_invalid(comments, map);
    export_append_comments(out, "* ", comments);
    for (size_t index = 0; index < map->shown_count; index++)
        if (!layer_append(out, map, map->shown[index], map->shown[index], "", fault))
            return false;
    return !map->low || (layer_append(out, map, map->low, map->shown[0], "_LOW", fault) &&
                         layer_append(out, map, map->high, map->shown[0], "_HIGH", fault));
}
