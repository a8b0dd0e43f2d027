/* POST /v1/models/{id}/suggest */
#include "engine/suggest/suggest.h"
#include "formats/read/read.h"
#include "schema/operations/predict.h"
#include "server/api/handlers.h"
#include "server/api/lookup.h"

enum { FORMAT_JSON, FORMAT_CSV };
static const char *const FORMATS[] = {"json", "csv", NULL};

enum { USUAL_COUNT = 5, MAX_POINTS = 100000 };

/* Reads an optional list of points. The query borrows from `table`. */
static bool read_list(Fields *body, const char *name, const Model *model, const Values *fixed, Table **table,
                      Query *query, Arena *arena)
{
    json_t *points = fields_array(body, name, MAX_POINTS);
    if (!points)
        return body->fault->kind == FAULT_NONE;
    if (json_array_size(points) == 0)
        return fields_refuse(body, name, "is empty. Give some points, or leave it out.");
    g_auto(Report) report = report_new(body->fault);
    *table = read_points(points, &(ReadOptions){0}, &report);
    const Domain *domain = model_domain(model);
    if (*table && points_check_names(domain, model, *table, body->fault) &&
        query_of_table(domain, *table, fixed, arena, query, body->fault))
        return true;
    g_snprintf(body->fault->pointer, sizeof body->fault->pointer, "/%s", name);
    return false;
}

static Table *answer(Request *request, const Cached *model, SuggestRequest asked)
{
    Fault *fault = &request->fault;
    SCRATCH(scratch);
    Suggestions found;
    if (!suggest_measurements(&asked, &found, &request->context, &scratch, fault))
        return NULL;
    Table *points = predict_table(model->model, &found.points, &request->context, fault);
    if (points)
        memcpy(answer_add(points, "gain_pct", COLUMN_NUMBER)->values, found.gain_pct,
               points->rows * sizeof(double));
    return points;
}

bool suggest_points(Request *request)
{
    int format = fields_choice(&request->query, "format", FORMATS, FORMAT_JSON);
    g_autoptr(Cached) model = fields_finish(&request->query) ? lookup_model(request, request->id) : NULL;
    g_autoptr(json_t) json = model ? request_json(request) : NULL;
    if (!json)
        return false;

    SCRATCH(scratch);
    Fields body = fields_of_json(json, &request->fault);
    SuggestRequest asked = {.model = model->model,
                            .count = fields_integer(&body, "count", USUAL_COUNT, 1, MAX_SUGGESTIONS)};
    g_autoptr(Table) candidates = NULL;
    g_autoptr(Table) focus = NULL;
    const Domain *domain = model_domain(model->model);
    Restriction common;
    if (!restriction_read(&common, &body, domain, model->model) ||
        !restriction_limits(&common, domain, "/fixed", &asked.limits, &request->fault) ||
        !read_list(&body, "candidates", model->model, &common.fixed, &candidates, &asked.candidates,
                   &scratch) ||
        !read_list(&body, "focus", model->model, &common.fixed, &focus, &asked.focus, &scratch) ||
        !fields_finish(&body))
        return false;

    g_autoptr(Table) points = answer(request, model, asked);
    return points && (format == FORMAT_CSV ? reply_points_csv(request, "suggestions", points)
                                           : reply_points_json(request, "points", points));
}
