/* POST /v1/models/{id}/optimize */
#include "schema/operations/optimize.h"
#include "formats/write/json.h"
#include "formats/write/points.h"
#include "server/api/export.h"
#include "server/api/handlers.h"

enum { FORMAT_JSON, FORMAT_CSV, FORMAT_DCM, FORMAT_MAT };
static const char *const FORMATS[] = {"json", "csv", "dcm", "mat", NULL};

typedef struct {
    Request *request;
    GPtrArray *models; /* of Cached */
} HeldModels;

static const Model *hold_model(void *argument, const char *id)
{
    HeldModels *held = argument;
    Cached *cached = lookup_model(held->request, id);
    if (cached)
        g_ptr_array_add(held->models, cached);
    return cached ? cached->model : NULL;
}

static bool reply_with_json(Request *request, const Grid *grid, const OptimizeAnswer *answer)
{
    GString *body = g_string_new("{");
    if (grid) {
        grid_append_json(body, grid);
        g_string_append_c(json_key(body, "tables"), '{');
        for (size_t index = 0; index < answer->tables->columns->len; index++)
            layer_append_json(body, grid, table_column(answer->tables, index));
        g_string_append_c(body, '}');
    }
    points_append_json(json_key(body, "points"), answer->points, 0, answer->points->rows);
    return reply_text(request, TYPE_JSON, g_string_append_c(body, '}'));
}

static bool reply_with_tables(Request *request, const MapFormat *format, const Cached *model,
                              const OptimizeAnswer *answer, Map *map)
{
    map->layers = answer->tables;
    map->valid = table_find(map->layers, "feasible")->values;
    map->invalid = "not feasible and copied from the nearest that is";
    map->shown_count = answer->settings;
    if (map->shown_count == 0)
        return fault_set(&request->fault, FAULT_UNUSABLE,
                         "No setting is left to make a table of: every input is in \"grid\" or \"fixed\".");
    for (size_t index = 0; index < map->shown_count; index++) {
        map->shown[index] = table_column(map->layers, index);
        if (!grid_fill_from_nearest(map->grid, map->valid, map->shown[index]->values))
            return fault_set(&request->fault, FAULT_UNUSABLE,
                             "No cell of the grid is feasible. Ask without format to see the reasons.");
    }
    return export_reply(request, format, "calibration", model, map);
}

bool optimize_points(Request *request)
{
    int format = fields_choice(&request->query, "format", FORMATS, FORMAT_JSON);
    const char *label = map_label_read(&request->query);
    g_autoptr(Cached) model = fields_finish(&request->query) ? lookup_model(request, request->id) : NULL;
    g_autoptr(json_t) json = model ? request_json(request) : NULL;
    if (!json)
        return false;

    SCRATCH(scratch);
    Fields body = fields_of_json(json, &request->fault);
    g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func((GDestroyNotify)cached_release);
    OptimizeRequest asked;
    if (!optimize_request_read(&asked, &body, model->model, hold_model, &(HeldModels){request, models},
                               &scratch))
        return false;
    const Grid *grid = asked.problem.grid;
    if (format >= FORMAT_DCM && !grid)
        return fields_refuse(&request->query, "format", "cannot be %s without a \"grid\".", FORMATS[format]);

    g_auto(OptimizeAnswer) answer = {0};
    if (!check_affordable(request, optimize_seconds(&asked.problem), "Ask for fewer entries at a time.") ||
        !optimize_answer(&asked, &answer, &request->context, &request->fault))
        return false;
    if (format == FORMAT_JSON)
        return reply_with_json(request, grid, &answer);
    if (format == FORMAT_CSV)
        return reply_points_csv(request, "calibration", answer.points);
    return reply_with_tables(request, map_format_named(FORMATS[format]), model, &answer,
                             &(Map){.grid = grid, .label = label});
}
