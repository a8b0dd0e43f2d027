/* POST /v1/models/{id}/suggest */
#include "engine/suggest/suggest.h"
#include "formats/read/read.h"
#include "schema/entries.h"
#include "schema/measurements.h"
#include "schema/query.h"
#include "server/api/asking.h"
#include "server/api/handlers.h"

enum { FORMAT_JSON, FORMAT_CSV };
static const char *const FORMATS[] = {"json", "csv", NULL};

enum { USUAL_COUNT = 5, MAX_POINTS = 100000 };

static void add_fixed(Table *table, const char *name, Limit limit)
{
    if (!limit_is_fixed(limit))
        return;
    double *values = table_add(table, name, COLUMN_NUMBER)->values;
    for (size_t row = 0; row < table->rows; row++)
        values[row] = limit.min;
}

/* Points may leave out the inputs that are fixed. */
static void add_fixed_inputs(Table *table, const Domain *domain, const Limits *limits)
{
    bool given[MAX_INPUTS] = {0};
    for (size_t index = 0; index < table->columns->len; index++) {
        int input = query_input_index(domain, table_column(table, index)->name);
        if (input != NO_INPUT)
            given[input] = true;
    }
    for (size_t input = 0; input < domain->inputs; input++) {
        if (!given[input] && (int)input != domain->load_input)
            add_fixed(table, domain->input[input].name, limits->slot[limit_slot(domain, input)]);
        for (InputKind form = INPUT_TORQUE;
             !given[input] && (int)input == domain->load_input && form <= INPUT_BMEP; form++)
            add_fixed(table, input_kind_name(form), limits->slot[form]);
    }
}

static bool query_of_points(const Cached *model, const Limits *limits, Table *points, Query *query,
                            Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(model->model);
    for (size_t index = 0; index < points->columns->len; index++)
        if (!query_check_name(domain, model->document, table_column(points, index)->name, fault))
            return false;
    add_fixed_inputs(points, domain, limits);
    return query_from_table(domain, points, arena, query, fault);
}

/* Reads an optional list of points. The query borrows from `table`. */
static bool read_list(Fields *body, const char *name, const Cached *model, const Limits *limits,
                      Table **table, Query *query, Arena *arena)
{
    json_t *points = fields_array(body, name, MAX_POINTS);
    if (!points)
        return body->fault->kind == FAULT_NONE;
    if (json_array_size(points) == 0)
        return fields_refuse(body, name, "is empty. Give some points, or leave it out.");
    g_auto(Report) report = report_new(body->fault);
    *table = read_points(points, &(ReadOptions){0}, &report);
    if (*table && query_of_points(model, limits, *table, query, arena, body->fault))
        return true;
    g_snprintf(body->fault->pointer, sizeof body->fault->pointer, "/%s", name);
    return false;
}

static bool find_measurements(const Cached *model, const Dataset *dataset, Measurements *data, Fault *fault)
{
    const Domain *domain = model_domain(model->model);
    char *inputs[MAX_INPUTS + 1] = {0};
    for (size_t input = 0; input < domain->inputs; input++)
        inputs[input] = (char *)domain->input[input].name;
    return measurements_of(dataset, inputs, model_response(model->model, 0)->name, data, fault);
}

static bool *excluded_rows(const Cached *model, size_t rows)
{
    bool *excluded = g_new0(bool, rows);
    const json_t *numbers = json_object_get(model->document, "exclude");
    for (size_t index = 0; index < json_array_size(numbers); index++) {
        size_t row = (size_t)json_integer_value(json_array_get(numbers, index)) - 1;
        if (row < rows)
            excluded[row] = true;
    }
    return excluded;
}

static Table *answer(Request *request, const Cached *model, Wish wish)
{
    Fault *fault = &request->fault;
    g_autoptr(Cached) dataset = asking_dataset(request, model);
    Measurements data;
    if (!dataset || !find_measurements(model, dataset->dataset, &data, fault))
        return NULL;
    g_autofree bool *excluded = excluded_rows(model, data.rows);
    wish.data = &data;
    wish.excluded = excluded;
    SCRATCH(scratch);
    Suggestions found;
    if (!suggest_measurements(&wish, &found, &request->context, &scratch, fault))
        return NULL;
    Table *points = query_answer(model->model, &found.points, &request->context, fault);
    if (points)
        memcpy(answer_column_add(points, "gain_pct", COLUMN_NUMBER), found.gain_pct,
               points->rows * sizeof(double));
    return points;
}

bool suggest_points(Request *request)
{
    int format = fields_choice(&request->query, "format", FORMATS, FORMAT_JSON);
    g_autoptr(Cached) model = fields_finish(&request->query) ? asking_model(request, request->id) : NULL;
    g_autoptr(json_t) json = model ? request_json(request) : NULL;
    if (!json)
        return false;

    SCRATCH(scratch);
    Fields body = fields_of_json(json, &request->fault);
    Wish wish = {.model = model->model,
                 .count = fields_integer(&body, "count", USUAL_COUNT, 1, MAX_SUGGESTIONS)};
    g_autoptr(Table) candidates = NULL;
    g_autoptr(Table) focus = NULL;
    if (!limits_read(&wish.limits, &body, model_domain(model->model), model->document) ||
        !read_list(&body, "candidates", model, &wish.limits, &candidates, &wish.candidates, &scratch) ||
        !read_list(&body, "focus", model, &wish.limits, &focus, &wish.focus, &scratch) ||
        !fields_finish(&body))
        return false;

    g_autoptr(Table) points = answer(request, model, wish);
    return points && (format == FORMAT_CSV ? reply_points_csv(request, "suggestions", points)
                                           : reply_points_json(request, "points", points));
}
