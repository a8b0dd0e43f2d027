/* What is asked of a model: /v1/models/{id}/predict, map, optimize and cycle. */
#include "formats/write/answers.h"
#include "formats/write/map.h"
#include "formats/write/points.h"
#include "schema/operations/cycle.h"
#include "schema/operations/map.h"
#include "schema/operations/optimize.h"
#include "server/api/handlers.h"
#include "server/api/resources.h"
#include "server/api/upload.h"
#include "server/web/report.h"

#include <assert.h>

/* What a cell takes in the longest of the formats. */
enum { NUMBER_BYTES = 24 };
/* Enough for smooth contours on a screen, and in a report that is printed. */
enum { BREAKPOINTS = 50, REPORT_BREAKPOINTS = 100 };
/* To write the layers of a cell, which takes longer than a simple model needs to predict it. */
#define CELL_WRITING_SECONDS 5e-7

bool predict_point(Request *request)
{
    Fault *fault = &request->fault;
    g_autoptr(Cached) model = resource_load(request, KIND_MODEL, request->id);
    if (!model)
        return false;
    const Domain *domain = model_domain(model->model);
    SCRATCH(scratch);
    Values values = values_none();
    Query query;
    if (!values_read(&values, &request->query, domain) ||
        !query_of_table(domain, NULL, &values, &scratch, &query, fault))
        return false;
    json_t *others = request->query.object;
    for (void *at = json_object_iter(others); at; at = json_object_iter_next(others, at))
        if (!point_check_name(domain, model->model, json_object_iter_key(at), fault))
            return false;
    g_autoptr(Table) answer = table_new(1);
    if (!predict_into(answer, model->model, &query, &request->context, fault))
        return false;
    GString *body = g_string_new(NULL);
    point_append_json(body, answer, 0);
    return reply_text(request, TYPE_JSON, g_string_append_c(body, '\n'));
}

/* Reads a table of points, telling the reader every name under which a column is one of the model's inputs.
 */
static bool upload_read_for(Request *request, const Model *model, TableUpload *upload)
{
    const Domain *domain = model_domain(model);
    g_auto(GStrv) names = g_new0(char *, 2 * domain->inputs + 1);
    for (size_t input = 0; input < domain->inputs; input++) {
        names[2 * input] = g_strdup(domain->input[input].name);
        names[2 * input + 1] = g_strconcat(GIVEN_PREFIX, domain->input[input].name, NULL);
    }
    upload->reading.inputs = names;
    bool read = upload_read(request, upload);
    upload->reading.inputs = NULL;
    return read;
}

bool predict_batch(Request *request)
{
    Fault *fault = &request->fault;
    g_autoptr(Cached) model = resource_load(request, KIND_MODEL, request->id);
    g_auto(TableUpload) upload = {.reading.verbatim = true};
    if (!model || !upload_read_for(request, model->model, &upload))
        return false;
    const Domain *domain = model_domain(model->model);
    bool as_csv = format_is_csv(&upload.options, upload.file != NULL);
    Table *given = upload.table;
    SCRATCH(scratch);
    Query query;
    if (!fields_finish(&upload.options) || !query_of_table(domain, given, NULL, &scratch, &query, fault) ||
        (!upload.file && !points_check_names(domain, model->model, given, fault)) ||
        !request_afford(request, (double)given->rows * model_predict_seconds(model->model, true),
                        "Send fewer points at a time."))
        return false;
    g_autoptr(Table) alone = table_new(given->rows);
    table_remove(given, "source_line");
    if (!predict_into(as_csv ? given : alone, model->model, &query, &request->context, fault))
        return false;
    return as_csv ? reply_points_csv(request, "predictions", given)
                  : reply_points_json(request, "predictions", alone);
}

/* Sends a map, or calibration tables, as a download. `subject` is as for `map_file_stem`. */
static bool export_reply(Request *request, const MapFormat *format, const char *subject, const Cached *model,
                         Map *map)
{
    map->model = model->model;
    map->model_id = request->id;
    map->name = cached_name(model);
    map->document = model->document;
    g_autoptr(Cached) source = NULL;
    /* A model that was made from its file has no data set. */
    map->dataset_id = format->needs_dataset ? document_text(model->document, "dataset") : NULL;
    if (map->dataset_id) {
        source = resource_load(request, KIND_DATASET, map->dataset_id);
        if (!source)
            return false;
        map->dataset_name = cached_name(source);
        map->measurements = source->dataset->table;
    }
    g_autoptr(GString) body = g_string_new(NULL);
    if (!memory_expect(grid_cells(map->grid) * map->layers->columns->len * NUMBER_BYTES, &request->fault) ||
        !format->write(body, map, &request->fault))
        return false;
    g_autofree char *stem = map_file_stem(map, format, subject);
    if (format->is_report)
        return report_map(request, request->service->database, stem, model, source, map, body);
    return reply_download(request, format->media_type, stem, format->extension, g_steal_pointer(&body));
}

bool map_show(Request *request)
{
    Fields *query = &request->query;
    Fault *fault = &request->fault;
    g_autoptr(Cached) model = resource_load(request, KIND_MODEL, request->id);
    MapRequest asked = {.model = model ? model->model : NULL};
    if (!model || !grid_read_fixed(&asked.grid, query, model_domain(asked.model)))
        return false;
    const char *baseline_id = fields_text(query, "baseline", NULL);
    g_autoptr(Cached) baseline = baseline_id ? resource_load(request, KIND_MODEL, baseline_id) : NULL;
    if (baseline_id && (!baseline || !grid_read_fixed(&asked.grid, query, model_domain(baseline->model))))
        return false;
    const MapFormat *format = map_format_read(query);
    const char *label = map_label_read(query);
    asked.baseline = baseline ? baseline->model : NULL;
    asked.fill = format->filled;
    asked.intervals = format->is_report;
    TableRequest table_asked = table_request_read(&asked, query, format->content, format->span);
    table_asked.samples = format->is_bare ? NULL : model->samples;

    SCRATCH(scratch);
    g_auto(MapAnswer) answer = {0};
    MapTable table;
    size_t breakpoints = format->is_report && !table_asked.best ? REPORT_BREAKPOINTS : BREAKPOINTS;
    if (!map_request_read(&asked, query, format->span, breakpoints, &scratch) ||
        (format->adapt_grid && !format->adapt_grid(&asked.grid, asked.model, &scratch, fault)) ||
        !request_afford(request,
                        map_seconds(&asked) + map_table_seconds(&asked, &table_asked) +
                            (double)grid_cells(&asked.grid) * CELL_WRITING_SECONDS,
                        "Ask for fewer cells, or for no intervals or baseline.") ||
        !map_table_answer(&asked, &table_asked, &answer, &table, &scratch, &request->context, fault))
        return false;
    Map map = map_of_answer(&asked, &answer, &table);
    map.baseline = baseline_id;
    map.label = label;
    return export_reply(request, format, NULL, model, &map);
}

/* The further models that a request names. */
typedef struct {
    Request *request;
    size_t count;
    Cached *model[MAX_CONSTRAINTS];
} HeldModels;

static const Model *hold_model(void *argument, const char *id)
{
    HeldModels *held = argument;
    assert(held->count < COUNT_OF(held->model));
    Cached *cached = resource_load(held->request, KIND_MODEL, id);
    if (cached)
        held->model[held->count++] = cached;
    return cached ? cached->model : NULL;
}

static void release_models(HeldModels *held)
{
    while (held->count > 0)
        cached_release(held->model[--held->count]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeldModels, release_models)

static bool reply_with_tables(Request *request, const MapFormat *format, const Cached *model,
                              const OptimizeAnswer *answer, Map *map)
{
    const char *unmet = answer->verdicts ? table_find(answer->verdicts, "reason")->texts[0] : NULL;
    if (unmet)
        return fault_set(&request->fault, FAULT_UNUSABLE, "%s", unmet);
    map->layers = answer->tables;
    map->valid = table_find(map->layers, "feasible")->values;
    map->invalid = "not feasible and copied from the nearest that is";
    map->shown_count = answer->settings;
    if (map->shown_count == 0)
        return fault_set(&request->fault, FAULT_UNUSABLE,
                         "No setting is left to make a table of: every input is in \"grid\" or \"fixed\".");
    g_autofree size_t *room = g_new(size_t, grid_cells(map->grid));
    for (size_t index = 0; index < map->shown_count; index++) {
        map->shown[index] = table_column(map->layers, index);
        if (!grid_fill_from_nearest(map->grid, map->valid, map->shown[index]->values, room))
            return fault_set(&request->fault, FAULT_UNUSABLE,
                             "No cell of the grid is feasible. Ask without format to see the reasons.");
    }
    return export_reply(request, format, "calibration", model, map);
}

bool optimize_points(Request *request)
{
    enum { FORMAT_JSON, FORMAT_CSV, FORMAT_DCM, FORMAT_MAT };
    static const char *const formats[] = {"json", "csv", "dcm", "mat", NULL};
    int format = fields_choice(&request->query, "format", formats, FORMAT_JSON);
    const char *label = map_label_read(&request->query);
    g_autoptr(Cached) model =
        fields_finish(&request->query) ? resource_load(request, KIND_MODEL, request->id) : NULL;
    g_autoptr(json_t) json = model ? request_json(request) : NULL;
    if (!json)
        return false;

    SCRATCH(scratch);
    Fields body = fields_of_json(json, &request->fault);
    g_auto(HeldModels) held = {.request = request};
    OptimizeRequest asked;
    if (!optimize_request_read(&asked, &body, model->model, (ModelFinder){hold_model, &held}, &scratch))
        return false;
    const Grid *grid = asked.problem.grid;
    if (format >= FORMAT_DCM && (!grid || asked.problem.front > 0))
        return fields_refuse(&request->query, "format",
                             "cannot be %s without a \"grid\", or with \"trade_off\".", formats[format]);

    g_auto(OptimizeAnswer) answer = {0};
    g_auto(Report) report = report_new(&request->fault);
    if (!request_afford(request, optimize_seconds(&asked.problem), "Ask for fewer entries at a time.") ||
        !optimize_answer(&asked, &answer, &request->context, &report))
        return false;
    if (format == FORMAT_JSON)
        return reply_text(request, TYPE_JSON, optimize_json(&asked, &answer, report.warnings));
    if (format == FORMAT_CSV)
        return reply_points_csv(request, "calibration", answer.points);
    return reply_with_tables(request, map_format_named(formats[format]), model, &answer,
                             &(Map){.grid = grid, .label = label});
}

bool cycle_run(Request *request)
{
    g_autoptr(Cached) model = resource_load(request, KIND_MODEL, request->id);
    g_auto(TableUpload) upload = {.is_optional = true};
    if (!model || !upload_read_for(request, model->model, &upload))
        return false;
    SCRATCH(scratch);
    g_auto(HeldModels) held = {.request = request};
    g_auto(CycleRequest) asked = {.model = model->model};
    g_auto(CycleAnswer) answer = {0};
    if (!cycle_request_read(&asked, &upload.options, upload.table, (ModelFinder){hold_model, &held},
                            &scratch))
        return upload_refuse_table(request, &upload);
    return request_afford(request, cycle_seconds(&asked), "Send the cycle in parts.") &&
           cycle_answer(&asked, &answer, &request->context, &upload.report) &&
           reply_text(request, TYPE_JSON, cycle_json(&asked, &answer, upload.report.warnings));
}
