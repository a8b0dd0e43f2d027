/* POST /v1/models/{id}/optimize */
#include "formats/write/points.h"
#include "schema/entries.h"
#include "schema/query.h"
#include "server/api/export.h"
#include "server/api/handlers.h"

#include <math.h>

enum { FORMAT_JSON, FORMAT_CSV, FORMAT_DCM, FORMAT_MAT };
static const char *const FORMATS[] = {"json", "csv", "dcm", "mat", NULL};

static const double MAX_SMOOTHING = 1e4;
static const double SEARCH_SECONDS = 0.5e-6; /* what the search itself spends on a point */

static double default_margin(const Cached *limited)
{
    return model_method(limited->model)->has_margin ? NAN : fmax(asking_margin(limited).absolute, 0);
}

/* `held` keeps the constraint's model in the cache. */
static bool read_constraint(Request *request, Fields *item, GPtrArray *held, Optimization *problem)
{
    fields_require(item, "model");
    const char *id = fields_text(item, "model", NULL);
    Limit limit = {fields_number(item, "min", -INFINITY, -INFINITY, INFINITY),
                   fields_number(item, "max", INFINITY, -INFINITY, INFINITY)};
    double margin = fields_number(item, "margin", NAN, 0, INFINITY);
    if (!fields_finish(item))
        return false;
    if (limit_is_open(limit) || limit.min > limit.max)
        return fields_refuse(item, "max", "or \"min\" is required, and \"min\" cannot be the greater.");
    Cached *limited = asking_model(request, id);
    if (!limited)
        return false;
    g_ptr_array_add(held, limited);
    const Domain *domain = model_domain(limited->model);
    if (query_input_index(model_domain(problem->model), model_response(limited->model, 0)->name) != NO_INPUT)
        return fields_refuse(
            item, "model",
            "predicts %s, which the optimised model takes as an input, so the search would choose it like a "
            "setting. Train that model without it in \"inputs\", or use \"bounds\".",
            model_response(limited->model, 0)->name);
    for (size_t input = 0; input < domain->inputs; input++)
        if (query_input_index(model_domain(problem->model), domain->input[input].name) == NO_INPUT)
            return fields_refuse(item, "model",
                                 "needs %s, which is no input here. Train both on the same inputs.",
                                 domain->input[input].name);
    problem->constraint[problem->constraint_count++] =
        (Constraint){limited->model, limit, isnan(margin) ? default_margin(limited) : margin};
    return true;
}

static bool read_problem(Request *request, Fields *body, const Entries *entries, GPtrArray *held,
                         Optimization *problem)
{
    problem->entries = entries->count;
    problem->limits = entries->limits;
    problem->grid = entries->is_grid ? &entries->grid : NULL;
    problem->smoothing = fields_number(body, "smoothing", 0, 0, MAX_SMOOTHING);
    if (problem->smoothing > 0 && !problem->grid)
        return fields_refuse(body, "smoothing", "needs a \"grid\" in place of \"at\".");
    double seconds = SEARCH_SECONDS + model_predict_seconds(problem->model, false);
    size_t constraints = json_array_size(fields_array(body, "constraints", MAX_CONSTRAINTS));
    for (size_t index = 0; index < constraints; index++) {
        Fields item = fields_item(body, "constraints", index);
        if (!read_constraint(request, &item, held, problem))
            return false;
        seconds += model_predict_seconds(problem->constraint[index].model, false);
    }
    return fields_finish(body) && asking_afford(request, seconds * optimize_predictions(problem),
                                                "Ask for fewer entries at a time.");
}

/* The grid's tables: one for each setting that was chosen, then the target's, then `feasible`. */
static Table *make_tables(const Entries *entries, const Response *response, const Table *points)
{
    const Domain *domain = entries->domain;
    Table *tables = table_new(points->rows);
    for (size_t input = 0; input < domain->inputs; input++)
        if (!grid_find(&entries->grid, &domain->input[input]))
            table_add(tables, domain->input[input].name, COLUMN_NUMBER);
    table_add(tables, response->name, COLUMN_NUMBER);
    table_add(tables, "feasible", COLUMN_FLAG);
    for (size_t index = 0; index < tables->columns->len; index++) {
        const Column *table = table_column(tables, index);
        memcpy(table->values, table_find(points, table->name)->values, points->rows * sizeof(double));
    }
    return tables;
}

static bool reply_tables_json(Request *request, const Grid *grid, const Table *tables, const Table *points)
{
    GString *body = g_string_new("{");
    grid_append_json(body, grid);
    g_string_append_c(json_key(body, "tables"), '{');
    for (size_t index = 0; index < tables->columns->len; index++)
        layer_append_json(body, grid, table_column(tables, index));
    points_append_json(json_key(g_string_append_c(body, '}'), "points"), points, 0, points->rows);
    return reply_text(request, TYPE_JSON, g_string_append_c(body, '}'));
}

static bool reply_tables_file(Request *request, const MapFormat *format, const Cached *model, Map *map)
{
    map->valid = table_find(map->layers, "feasible")->values;
    map->invalid = "not feasible and copied from the nearest that is";
    map->shown_count = map->layers->columns->len - 2;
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
    Fault *fault = &request->fault;
    int format = fields_choice(&request->query, "format", FORMATS, FORMAT_JSON);
    const char *label = map_label_read(&request->query);
    g_autoptr(Cached) model = fields_finish(&request->query) ? asking_model(request, request->id) : NULL;
    g_autoptr(json_t) json = model ? request_json(request) : NULL;
    if (!json)
        return false;

    SCRATCH(scratch);
    Fields body = fields_of_json(json, fault);
    Entries entries;
    Optimization problem = {.model = model->model};
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)cached_release);
    if (!entries_read(&entries, &body, model_domain(model->model), model->document, &scratch) ||
        !read_problem(request, &body, &entries, held, &problem))
        return false;
    if (format >= FORMAT_DCM && !entries.is_grid)
        return fields_refuse(&request->query, "format", "cannot be %s without a \"grid\".", FORMATS[format]);

    g_autofree Optimum *optima = g_new(Optimum, entries.count);
    if (!optimize_entries(&problem, optima, &request->context, fault))
        return false;
    g_autoptr(Table) points = entries_answer(&entries, &problem, optima, &request->context, fault);
    if (!points)
        return false;
    if (format == FORMAT_CSV)
        return reply_points_csv(request, "calibration", points);
    if (!entries.is_grid)
        return reply_points_json(request, "points", points);
    g_autoptr(Table) tables = make_tables(&entries, model_response(model->model, 0), points);
    if (format == FORMAT_JSON)
        return reply_tables_json(request, &entries.grid, tables, points);
    Map map = {.grid = &entries.grid, .layers = tables, .label = label};
    return reply_tables_file(request, map_format_named(FORMATS[format]), model, &map);
}
