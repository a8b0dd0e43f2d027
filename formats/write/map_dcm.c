/* DCM, the calibration exchange format of ETAS INCA and Vector's tools: a KENNFELD for each layer that is
 * shown, or a KENNLINIE if the grid has one input. */
#include "formats/write/export.h"
#include "formats/write/number.h"

#include <math.h>

enum { VALUES_PER_LINE = 6 };

/* DCM is ASCII, and its tools spell some units in their own way. */
static void unit_append(GString *out, const char *keyword, const char *unit)
{
    g_autoptr(GString) spelt = g_string_new(g_str_equal(unit, "r/min") ? "rpm" : *unit ? unit : "-");
    g_string_replace(spelt, "°", "deg", 0);
    g_string_replace(spelt, "µ", "u", 0);
    g_autofree char *ascii = g_str_to_ascii(spelt->str, "C");
    for (char *at = ascii; *at; at++)
        *at = g_ascii_isprint(*at) && *at != '"' && *at != '\\' ? *at : ' ';
    g_string_append_printf(out, "   %s \"%s\"\n", keyword, ascii);
}

static void list_append(GString *out, const char *keyword, const double *values, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (index % VALUES_PER_LINE == 0) {
            g_string_append(out, index > 0 ? "\n   " : "   ");
            g_string_append(out, keyword);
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

static void layer_append(GString *out, const Map *map, const Column *layer)
{
    const Grid *grid = map->grid;
    g_autofree char *label = label_of(map, layer), *name = export_identifier(layer->name);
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
}

static bool check_filled(const Column *layer, size_t cells, Fault *fault)
{
    for (size_t cell = 0; cell < cells; cell++)
        if (!isfinite(layer->values[cell]))
            return fault_set(fault, FAULT_UNUSABLE,
                             "DCM has no blank cells, and %s has no value in some: BSFC has none without "
                             "load, nor a difference outside either model's data. Choose breakpoints where "
                             "it has one, or another quantity, such as quantity=fuel_g_h.",
                             layer->name);
    return true;
}

bool map_write_dcm(GString *out, const Map *map, Fault *fault)
{
    g_string_append(out, "KONSERVIERUNG_FORMAT 2.0\n\n");
    g_autoptr(GPtrArray) comments = export_origin(map);
    export_list_invalid(comments, map);
    for (guint line = 0; line < comments->len; line++) {
        g_autofree char *ascii = g_str_to_ascii(comments->pdata[line], "C");
        g_string_append_printf(out, "* %s\n", ascii);
    }
    for (size_t layer = 0; layer < map->shown_count; layer++) {
        if (!check_filled(map->shown[layer], grid_cells(map->grid), fault))
            return false;
        layer_append(out, map, map->shown[layer]);
    }
    return true;
}
