#include "formats/write/export.h"

#define TEXT "text/plain; charset=utf-8"
#define CSV "text/csv; charset=utf-8"
#define XLSX "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
#define FOR_SIMULATORS .span = SPAN_OPERATING, .filled = true, .needs_dataset = true

static const MapFormat FORMATS[] = {
    {"json", "json", "application/json", .write = map_write_json},
    {"csv", "csv", CSV, .write = map_write_csv},
    {"csv_long", "csv", CSV, .write = map_write_csv_long},
    {"xlsx", "xlsx", XLSX, map_write_xlsx, .needs_dataset = true},
    {"html", "html", "text/html", map_write_json, .filled = true, .needs_dataset = true, .is_report = true},
    {"dcm", "dcm", TEXT, map_write_dcm, .span = SPAN_LOADED, .filled = true, .needs_dataset = true},
    {"mat", "mat", "application/x-matlab-data", map_write_mat, FOR_SIMULATORS},
    {"vmap", "vmap", TEXT, map_write_vmap, vmap_adapt_grid, FOR_SIMULATORS},
    {"vfld", "vfld", TEXT, map_write_vfld, vfld_adapt_grid, FOR_SIMULATORS},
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
    if (label && !g_regex_match_simple("\\A[A-Za-z_][A-Za-z0-9_]{0,63}\\z", label, 0, 0))
        fields_refuse(fields, "label", "must be a C identifier of at most 64 characters, such as BSFC_MAP.");
    return label;
}
