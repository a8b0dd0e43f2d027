/* A C99 file that needs no header, no library and no heap. */
#include "formats/runtime/embedded.h"
#include "formats/write/export.h"
#include "formats/write/number.h"

enum { VALUES_PER_LINE = 5 };

static void array_append(GString *out, const char *name, const double *values, size_t count,
                         size_t row_length)
{
    g_string_append_printf(out, "    static const double %s[%zu] = {", name, count);
    for (size_t i = 0; i < count; i++) {
        g_string_append(out, i % row_length % VALUES_PER_LINE == 0 ? "\n        " : " ");
        number_append(out, values[i]);
        g_string_append_c(out, ',');
    }
    g_string_append(out, "\n    };\n");
}

static void function_append(GString *out, const Map *map, const char *name, const char *suffix,
                            const Column *layer)
{
    const Grid *grid = map->grid;
    g_string_append_printf(out, "\ndouble %s%s(double x, double y);\n\ndouble %s%s(double x, double y)\n{\n",
                           name, suffix, name, suffix);
    array_append(out, "xs", grid->x.values, grid->x.count, grid->x.count);
    array_append(out, "ys", grid_has_y(grid) ? grid->y.values : &(double){0}, grid->y.count, grid->y.count);
    array_append(out, "values", layer->values, grid_cells(grid), grid->x.count);
    g_string_append_printf(out, "    static const bsfcd_table table = {%zu, %zu, xs, ys, values};\n",
                           grid->x.count, grid->y.count);
    if (layer == map->fuel && grid->x.input.kind == INPUT_SPEED)
        g_string_append_printf(out, "    if (x < %.15g)\n        return 0; /* the engine stands */\n",
                               engine_running_rpm(&model_domain(map->model)->engine));
    g_string_append(out, "    return bsfcd_lookup(&table, x, y);\n}\n");
}

static void describe_axis(GPtrArray *lines, const char *argument, const Axis *axis)
{
    export_add_line(lines, "%s: %s [%s] from %.15g to %.15g", argument, axis->input.name,
                    export_unit(axis->input.unit), axis->values[0], axis->values[axis->count - 1]);
}

bool map_write_c(GString *out, const Map *map, Fault *fault)
{
    const Column *layer = map->shown[0];
    g_autofree char *usual = export_identifier(layer->name),
                    *own = g_strconcat(usual, layer == map->fuel ? "" : "_map", NULL);
    const char *name = map->label ? map->label : own;
    if (!export_check_identifier(name, fault) || !export_check_filled(map, layer, fault) ||
        (map->low &&
         !(export_check_filled(map, map->low, fault) && export_check_filled(map, map->high, fault))))
        return false;
    g_autoptr(GPtrArray) lines = export_lines();
    export_add_line(lines, "%s returns %s [%s].", name, layer->name, export_unit(column_unit(layer)));
    if (map->low)
        export_add_line(lines, "%s_low and %s_high return its 95 %% interval.", name, name);
    describe_axis(lines, "x", &map->grid->x);
    if (grid_has_y(map->grid))
        describe_axis(lines, "y", &map->grid->y);
    else
        export_add_line(lines, "y is not used.");
    export_add_line(lines, "Beyond that range it returns the value at the edge.");
    export_add_line(lines,
                    "This file is C99 and needs no library. It is yours to use without any condition.");
    export_add_origin(lines, map);
    export_add_invalid(lines, map);
    g_string_append(out, "/*\n");
    export_append_comments(out, " * ", lines);
    g_string_append_printf(out, " */\n\n%s", runtime_lookup_h);
    function_append(out, map, name, "", layer);
    if (map->low) {
        function_append(out, map, name, "_low", map->low);
        function_append(out, map, name, "_high", map->high);
    }
    return true;
}
