#include "formats/write/export.h"
#include "formats/write/xlsx.h"

#define TEXT "text/plain; charset=utf-8"
#define CSV "text/csv; charset=utf-8"
#define FOR_SIMULATORS .filled = true, .needs_dataset = true

/* So much of a model's name and id go into a file's: with the slice, it should fit MATLAB's 63 characters. */
enum { NAME_IN_FILE = 24, ID_IN_FILE = 6, LONGEST_SCRIPT_NAME = 63 };

static const MapFormat FORMATS[] = {
    {"json", "json", "application/json", .write = map_write_json},
    {"csv", "csv", CSV, map_write_csv, .content = TABLE_OF_QUANTITY, .is_bare = true},
    {"csv_long", "csv", CSV, map_write_csv_long, .is_bare = true},
    {"xlsx", "xlsx", XLSX_MEDIA_TYPE, map_write_xlsx, .content = TABLE_OF_QUANTITY, .needs_dataset = true},
    {"html", "html", "text/html", map_write_json, .filled = true, .needs_dataset = true, .is_report = true},
    {"dcm", "dcm", TEXT, map_write_dcm, NULL, SPAN_LOADED, TABLE_OF_QUANTITY, FOR_SIMULATORS},
    {"c", "c", TEXT, map_write_c, NULL, SPAN_RUNNING, TABLE_OF_FUEL_FIRST, FOR_SIMULATORS},
    {"fmu", "fmu", "application/zip", map_write_fmu, simulator_adapt_grid, SPAN_RUNNING, FOR_SIMULATORS},
    {"mat", "mat", "application/x-matlab-data", map_write_mat, NULL, SPAN_RUNNING, FOR_SIMULATORS},
    {"m", "m", TEXT, map_write_advisor, simulator_adapt_grid, SPAN_DRIVING, .file_prefix = "FC_",
     FOR_SIMULATORS},
    {"alpha", "m", TEXT, map_write_alpha, simulator_adapt_grid, SPAN_RUNNING, .file_prefix = "engine_",
     FOR_SIMULATORS},
    {"vmap", "vmap", TEXT, map_write_vmap, vmap_adapt_grid, SPAN_FROM_IDLE, FOR_SIMULATORS},
    {"vfld", "vfld", TEXT, map_write_vfld, vfld_adapt_grid, SPAN_FROM_IDLE, TABLE_OF_NOTHING, FOR_SIMULATORS},
    {"fastsim", "json", "application/vnd.bsfcd.fastsim+json", map_write_fastsim, fastsim_adapt_grid,
     SPAN_FROM_IDLE, TABLE_OF_NOTHING, FOR_SIMULATORS},
};

const MapFormat *map_format_read(Fields *fields)
{
    const char *names[COUNT_OF(FORMATS) + 1] = {NULL};
    for (size_t index = 0; index < COUNT_OF(FORMATS); index++)
        names[index] = FORMATS[index].name;
    return &FORMATS[fields_choice(fields, "format", names, 0)];
}

const MapFormat *map_format_named(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(FORMATS); index++)
        if (g_str_equal(FORMATS[index].name, name))
            return &FORMATS[index];
    g_assert_not_reached();
}

const char *map_label_read(Fields *fields)
{
    const char *label = fields_text(fields, "label", NULL);
    if (label && !g_regex_match_simple("\\A[A-Za-z_][][A-Za-z0-9_.]{0,63}\\z", label, 0, 0))
        fields_refuse(fields, "label",
                      "must be a C identifier of at most 64 characters, such as BSFC_MAP. In DCM it may also "
                      "hold dots and square brackets.");
    return label;
}

Map map_of_answer(const MapRequest *request, const MapAnswer *answer, const MapTable *table)
{
    const Table *layers = answer->layers;
    Map map = {.grid = &request->grid,
               .layers = layers,
               .shown_count = 1,
               .shown = {answer->shown},
               .fuel = model_response(request->model, 0)->is_bsfc ? table_find(layers, "fuel_g_h") : NULL,
               .table = *table,
               .valid = answer->inside,
               .invalid = "extrapolated beyond the measured region",
               .best = answer->best,
               .means = answer->means};
    /* The bounds of a response follow it. */
    guint index = 0;
    if (request->intervals && answer->shown == table->layer && answer->shown != map.fuel &&
        g_ptr_array_find(layers->columns, answer->shown, &index)) {
        map.low = table_column(layers, index + 1);
        map.high = table_column(layers, index + 2);
    }
    return map;
}

char *map_file_stem(const Map *map, const MapFormat *format, const char *subject)
{
    g_autofree char *whole = g_utf8_make_valid(map->name ? map->name : "model", -1);
    g_autofree char *name = g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), NAME_IN_FILE));
    if (!subject)
        subject = format->content == TABLE_OF_NOTHING   ? format->name
                  : format->write == map_write_csv_long ? "cells"
                  : map->table.layer                    ? map->table.layer->name
                                                        : map->shown[0]->name;
    GString *stem = g_string_new(format->file_prefix);
    g_string_append_printf(stem, "%s_%s_%s", name, map->model_id + strlen(map->model_id) - ID_IN_FILE,
                           subject);
    if (map->baseline)
        g_string_append_printf(stem, "_vs_%s", map->baseline + strlen(map->baseline) - ID_IN_FILE);
    for (size_t fixed = 0; fixed < map->grid->fixed_count; fixed++) {
        g_autofree char *value = g_strdup_printf("%g", map->grid->fixed_value[fixed]);
        g_string_append_printf(stem, "_%s_%s", map->grid->fixed[fixed].name,
                               g_strdelimit(g_strdelimit(value, ".", 'p'), "-", 'm'));
    }
    /* Two slices may differ only in what is cut off. */
    if (stem->len > LONGEST_SCRIPT_NAME) {
        guint sum = g_str_hash(stem->str);
        const char *end =
            g_utf8_find_prev_char(stem->str, stem->str + LONGEST_SCRIPT_NAME - strlen("_1234") + 1);
        g_string_append_printf(g_string_truncate(stem, (size_t)(end - stem->str)), "_%04x", sum % 0xFFF1);
    }
    if (format->file_prefix)
        g_strcanon(stem->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    return g_string_free(stem, FALSE);
}
