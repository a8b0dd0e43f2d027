#include "schema/recipe.h"
#include "server/api/handlers.h"
#include "server/api/resources.h"
#include "server/jobs/training.h"

#include <math.h>

/* Whether a column holds something that might explain the target, and that the model does not look at. */
static bool is_unused(const Column *column, const Measurements *data)
{
    if (column->type != COLUMN_NUMBER || column->values == data->target || column->values == data->fuel_g_h ||
        g_str_equal(column->name, "bsfc_g_kwh") || g_str_equal(column->name, "source_line"))
        return false;
    bool is_load = kind_is_load(input_kind_of(column->name));
    for (size_t input = 0; input < data->inputs; input++)
        if (data->x[input] == column->values || (is_load && kind_is_load(data->input[input].kind)))
            return false;
    return (column->source || !is_load) && column_varies(column, data->rows);
}

static json_t *describe(const TrainingOrder *order)
{
    const Training *training = &order->training;
    const Dataset *dataset = order->dataset->dataset;
    json_t *columns = json_array(), *unused = json_array();
    for (size_t i = 0; i < dataset->table->columns->len; i++) {
        const Column *column = table_column(dataset->table, i);
        json_array_append_new(columns, json_text_or_null(column->name));
        if (is_unused(column, &training->data))
            json_array_append_new(unused, json_text_or_null(column->name));
    }
    return json_pack("{ss so ss ss so so so so sI so sn sn sn s[] sn}", "dataset", order->dataset_id, "name",
                     json_text_or_null(dataset->name), "method", training->recipe.method->name, "target",
                     training->data.target_name, "inputs", json_names_or_null(order->inputs),
                     "unused_columns", unused, "dataset_columns", columns, "params",
                     recipe_params_json(&training->recipe, &training->data), "seed", (json_int_t)order->seed,
                     "exclude", row_numbers_json(order->excluded, training->data.rows), "ranges", "fitted",
                     "fit_seconds", "warnings", "validation");
}

bool models_create(Request *request)
{
    g_autoptr(json_t) body = request_json(request);
    g_auto(TrainingOrder) order = {0};
    Submission submission = {.kind = KIND_MODEL, .order = body};
    if (!body || !training_order_read(&order, body, request->service->cache, &request->fault) ||
        !training_check(&order.training, &submission.cost, &request->fault))
        return false;
    g_autoptr(json_t) document = submission.document = describe(&order);
    submission.uses[0] = order.dataset_id;
    if (g_strcmp0(order.other_id, order.dataset_id) != 0)
        submission.uses[1] = order.other_id;
    /* The wait may be long, and should not keep the data in memory. */
    g_clear_pointer(&order.dataset, cached_release);
    g_clear_pointer(&order.other, cached_release);
    return resource_submit(request, &submission);
}

/* Keeps `max` rows, evenly spread, and every outlier besides. All columns hold numbers or flags. */
static void thin_out(Table *table, uint64_t max)
{
    const double *outlier = table_find(table, "outlier")->values;
    size_t kept = 0;
    for (size_t row = 0; row < table->rows; row++) {
        if (row * max % table->rows >= max && outlier[row] == 0)
            continue;
        for (size_t i = 0; i < table->columns->len; i++)
            table_column(table, i)->values[kept] = table_column(table, i)->values[row];
        kept++;
    }
    table->rows = kept;
}

bool models_residuals(Request *request)
{
    static const char *const formats[] = {"json", "csv", NULL};
    bool as_csv = fields_choice(&request->query, "format", formats, 0) == 1;
    int64_t sample = fields_integer(&request->query, "sample", INT32_MAX, 1, INT32_MAX);
    if (!fields_finish(&request->query))
        return false;
    g_autoptr(GBytes) bytes = resource_bytes(request, KIND_MODEL, SLOT_DETAILS);
    g_autoptr(Dataset) residuals = bytes ? dataset_load(bytes, &request->fault) : NULL;
    if (!residuals)
        return false;
    if (residuals->table->rows == 0)
        return fault_set(
            &request->fault, FAULT_CONFLICT,
            "This model was not validated, so it has no residuals. Train it with \"validate\": true.");
    thin_out(residuals->table, (uint64_t)sample);
    return as_csv ? reply_points_csv(request, "residuals", residuals->table)
                  : reply_points_json(request, "points", residuals->table);
}
