#include "formats/write/export.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <math.h>

/* MATLAB's limit is 63. */
enum { LONGEST_IDENTIFIER = 50 };
/* With a prefix, a comment stays within the 132 characters of a line of DCM. */
enum { LONGEST_COMMENT = 120 };

bool export_check_simulator_grid(const Grid *grid, const Model *model, Fault *fault)
{
    return grid_suits_simulators(grid, model) ||
           fault_set(
               fault, FAULT_UNUSABLE,
               "A simulator's file needs a model of BSFC over speed and load, with speed_rpm as x and the "
               "load as y. A load in BMEP needs a data set with displacement_l.");
}

bool simulator_adapt_grid(Grid *grid, const Model *model, Arena *arena, Fault *fault)
{
    return export_check_simulator_grid(grid, model, fault) &&
           grid_to_torque(grid, model_domain(model), arena, fault);
}

bool export_simulator_map(const Map *map, SimulatorMap *engine, Arena *arena, Fault *fault)
{
    Grid grid = *map->grid;
    const Domain *domain = model_domain(map->model);
    if (!grid_to_torque(&grid, domain, arena, fault))
        return false;
    *engine = (SimulatorMap){grid.x,
                             grid.y,
                             map->fuel->values,
                             .motoring = domain->engine.motoring,
                             .full_load_nm = ARENA_UNSET(arena, double, grid.x.count),
                             .motoring_nm = ARENA_UNSET(arena, double, grid.x.count)};
    /* A power is a different torque at each speed, so its cells do not serve. */
    Predictions cells = {0};
    if (map->grid->y.input.kind == INPUT_POWER) {
        engine->fuel_g_h = cells.fuel_g_h = ARENA_UNSET(arena, double, grid_cells(&grid));
        cells.inside = ARENA_UNSET(arena, double, grid_cells(&grid));
    }
    if (arena->failed)
        return fault_no_memory(fault);
    if ((cells.inside && !map_predict(map->model, &grid, true, &cells, &(Context){0}, fault)) ||
        !simulator_full_load(map->model, &grid, &engine->full_load, arena, fault))
        return false;
    for (size_t x = 0; x < grid.x.count; x++) {
        engine->full_load_nm[x] = curve_torque_nm(&engine->full_load, grid.x.values[x]);
        engine->motoring_nm[x] = curve_torque_nm(&engine->motoring, grid.x.values[x]);
    }
    return true;
}

bool export_check_filled(const Map *map, const Column *layer, Fault *fault)
{
    for (size_t cell = 0; cell < grid_cells(map->grid); cell++)
        if (!isfinite(layer->values[cell]))
            return fault_set(
                fault, FAULT_UNUSABLE,
                "This format has no blank cells, and %s has no value in some: BSFC has none without "
                "load, nor a difference outside either model's data, and only some methods give intervals. "
                "Choose breakpoints where it has one, or another quantity, such as quantity=fuel_g_h.",
                layer->name);
    return true;
}

bool export_check_heating_value(const Map *map, Fault *fault)
{
    return isfinite(model_domain(map->model)->engine.fuel_lhv_mj_kg) ||
           fault_set(fault, FAULT_UNUSABLE,
                     "This format needs the fuel's heating value, and this model's points have several. "
                     "Train it on one fuel, with \"where\".");
}

/* Compilers know many of these without a header, and any would take the library's place in the user's
 * program. libm's symbols include libc's. */
static bool is_in_c_library(const char *name)
{
    void *library = dlopen(LIBM_SO, RTLD_LAZY);
    bool found = library && dlsym(library, name);
    if (library)
        dlclose(library);
    return found;
}

bool export_check_identifier(const char *label, Fault *fault)
{
    /* The keywords of C up to C23, what else gcc and clang define by themselves, and the names in lookup.h.
     */
    static const char reserved[] =
        "[][.]|^_|^(alignas|alignof|auto|bool|break|case|char|const|constexpr|continue|default|do|double|"
        "else|enum|extern|false|float|for|goto|if|inline|int|long|nullptr|register|restrict|return|short|"
        "signed|sizeof|static|static_assert|struct|switch|thread_local|true|typedef|typeof|typeof_unqual|"
        "union|unsigned|void|volatile|while|"
        "alloca|asm|atexit|linux|main|pow10|signbit|unix|va_copy|va_end|va_start|"
        "bsfcd_table|bsfcd_bracket|bsfcd_lookup|BSFCD_LOOKUP)$";
    return (!g_regex_match_simple(reserved, label, 0, 0) && !is_in_c_library(label)) ||
           fault_in_member(
               fault, "/label",
               "\"label\" must be a name that C allows for a function and that its library does not "
               "use, such as fuel_map, and %s is not.",
               label);
}

GPtrArray *export_lines(void)
{
    return g_ptr_array_new_null_terminated(0, g_free, TRUE);
}

/* Line breaks would end a comment, and a spreadsheet would start a cell, or a formula, after a separator. */
void export_add_line(GPtrArray *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool plain =
            g_unichar_isprint(letter) && !g_unichar_isspace(letter) && letter != ',' && letter != ';';
        g_string_append_unichar(line, plain ? letter : ' ');
    }
    g_ptr_array_add(lines, g_string_free(line, FALSE));
}

void export_add_origin(GPtrArray *lines, const Map *map)
{
    const char *name = map->name ? map->name : "", *dataset_name = map->dataset_name ? map->dataset_name : "";
    export_add_line(lines, "Made by bsfcd " BSFCD_VERSION " from model %s (method %s)%s%s", map->model_id,
                    model_method(map->model)->name, *name ? ": " : "", name);
    if (map->dataset_id)
        export_add_line(lines, "Data set %s%s%s", map->dataset_id, *dataset_name ? ": " : "", dataset_name);
    if (map->baseline)
        export_add_line(lines, "Baseline: model %s", map->baseline);
    for (size_t fixed = 0; fixed < map->grid->fixed_count; fixed++)
        export_add_line(lines, "Fixed: %s at %.15g", map->grid->fixed[fixed].name,
                        map->grid->fixed_value[fixed]);
    for (size_t index = 0; index < model_response_count(map->model); index++) {
        const Response *response = model_response(map->model, index);
        if (isfinite(response->validation.mape_pct))
            export_add_line(lines, "Mean error of the model's %s on held-out measurements: %.2f %%",
                            response->name, response->validation.mape_pct);
    }
    if (map->table.layer && isfinite(map->table.error.mean_pct))
        export_add_line(
            lines, "Error of the interpolated %s against the model: %.2g %% on average and %.2g %% at most",
            map->table.layer->name, map->table.error.mean_pct, map->table.error.max_pct);
    if (map->table.is_fitted)
        export_add_line(
            lines,
            "The cells are fitted for interpolation and are not the model's values at the breakpoints.");
}

void export_add_estimates(GPtrArray *lines, const Map *map)
{
    const Domain *domain = model_domain(map->model);
    if (domain->engine.full_load.count == 0)
        export_add_line(lines, "There is no full-load curve: the highest measured torques stand in.");
    if (domain->motoring_is_estimate)
        export_add_line(lines, "No motoring curve was measured: the motoring torque is estimated.");
}

void export_add_invalid(GPtrArray *lines, const Map *map)
{
    const Axis *x = &map->grid->x, *y = &map->grid->y;
    guint heading = lines->len;
    for (size_t row = 0; row < y->count; row++) {
        const double *valid = map->valid + row * x->count;
        for (size_t first = 0, last = 0; first < x->count; first = ++last) {
            if (valid[first] != 0)
                continue;
            while (last + 1 < x->count && valid[last + 1] == 0)
                last++;
            g_autofree char *level = grid_has_y(map->grid)
                                         ? g_strdup_printf(" at %s %g", y->input.name, y->values[row])
                                         : g_strdup("");
            export_add_line(lines, "  %s %g to %g%s", x->input.name, x->values[first], x->values[last],
                            level);
        }
    }
    g_ptr_array_insert(
        lines, (gint)heading,
        g_strdup_printf("Cells that are %s:%s", map->invalid, lines->len > heading ? "" : " none"));
}

char *export_ascii(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    char *ascii = g_str_to_ascii(valid, "C");
    for (char *at = ascii; *at; at++) {
        bool is_marker = at[0] == '*' && (at[1] == '/' || (at > ascii && at[-1] == '/'));
        bool is_trigraph = at[0] == '?' && at[1] == '?';
        if (!g_ascii_isprint(*at) || *at == '\\' || is_marker || is_trigraph)
            *at = ' ';
    }
    return ascii;
}

void export_append_comments(GString *out, const char *prefix, const GPtrArray *lines)
{
    for (guint line = 0; line < lines->len; line++) {
        g_autofree char *ascii = export_ascii(lines->pdata[line]);
        size_t length = strlen(ascii), done = 0;
        do {
            g_string_append_printf(out, "%s%s%.*s\n", prefix, done > 0 ? "... " : "", LONGEST_COMMENT,
                                   ascii + done);
            done += LONGEST_COMMENT;
        } while (done < length);
    }
}

json_t *export_error_json(const Map *map)
{
    const TableError *error = &map->table.error;
    return map->table.layer && isfinite(error->mean_pct + error->max_pct)
               ? json_pack("{sf sf}", "mean", error->mean_pct, "max", error->max_pct)
               : json_null();
}

const char *export_unit(const char *unit)
{
    return *unit ? unit : "-";
}

char *export_corner(const Grid *grid, const Column *layer)
{
    return g_strdup_printf("%s: %s \\ %s", layer->name, grid->y.input.name, grid->x.input.name);
}

char *export_identifier(const char *name)
{
    g_autofree char *ascii = g_strndup(name, LONGEST_IDENTIFIER);
    g_strcanon(ascii, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '_');
    const char *prefix = g_ascii_isalpha(ascii[0]) ? "" : "x";
    if (g_str_equal(ascii, name))
        return g_strconcat(prefix, ascii, NULL);
    return g_strdup_printf("%s%s_%08x", prefix, ascii, g_str_hash(name));
}

const char *export_take_name(GHashTable *taken, const char *name)
{
    g_autofree char *identifier = export_identifier(name);
    GString *distinct = g_string_new(identifier);
    while (g_hash_table_contains(taken, distinct->str))
        g_string_append_c(distinct, '_');
    char *text = g_string_free(distinct, FALSE);
    g_hash_table_add(taken, text);
    return text;
}
