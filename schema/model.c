#include "schema/model.h"

#include "schema/measurements.h"
#include "schema/recipe.h"

#include <math.h>

/* The numbers, from 1, of the flagged rows. NULL flags none. */
static json_t *row_numbers_json(const bool *flagged, size_t rows)
{
    json_t *numbers = json_array();
    for (size_t row = 0; flagged && row < rows; row++)
        if (flagged[row])
            json_array_append_new(numbers, json_integer((json_int_t)row + 1));
    return numbers;
}

static json_t *validation_json(const TrainingRequest *request, const Assessment *assessment)
{
    const Training *training = &request->training;
    const Metrics *metrics = &assessment->metrics;
    if (!assessment->scheme)
        return json_null();
    const char *by = training->plan == VALIDATE_BY_LEVEL ? request->inputs[training->by_input] : NULL;
    return json_pack("{ss ss* ss* sI sI so so so so so so}", "scheme", assessment->scheme, "by", by,
                     "dataset", request->other_id, "folds", (json_int_t)assessment->fits, "rows",
                     (json_int_t)assessment->tested.count, "rmse", json_number_or_null(metrics->rmse), "nmse",
                     json_number_or_null(metrics->nmse), "mae", json_number_or_null(metrics->mae), "mape_pct",
                     json_number_or_null(metrics->mape_pct), "r2", json_number_or_null(metrics->r2),
                     "outliers", row_numbers_json(assessment->outlier, training->data.rows));
}

static json_t *ranges_json(const Domain *domain)
{
    json_t *ranges = json_object();
    for (size_t input = 0; input < domain->inputs; input++)
        json_object_set_new(ranges, domain->input[input].name,
                            json_pack("{sf sf}", "min", domain->min[input], "max", domain->max[input]));
    return ranges;
}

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

json_t *model_document_new(const TrainingRequest *request)
{
    const Training *training = &request->training;
    const Dataset *dataset = request->dataset;
    json_t *columns = json_array(), *unused = json_array();
    for (size_t i = 0; i < dataset->table->columns->len; i++) {
        const Column *column = table_column(dataset->table, i);
        json_array_append_new(columns, json_text_or_null(column->name));
        if (is_unused(column, &training->data))
            json_array_append_new(unused, json_text_or_null(column->name));
    }
    return json_pack(
        "{ss so ss ss so so so so sI so sn sn sn s[] sn}", "dataset", request->dataset_id, "name",
        json_text_or_null(dataset->name), "method", training->recipe.method->name, "target",
        training->data.target_name, "inputs", json_names_or_null(request->inputs), "unused_columns", unused,
        "dataset_columns", columns, "params", recipe_params_json(&training->recipe, &training->data), "seed",
        (json_int_t)request->seed, "exclude", row_numbers_json(request->excluded, training->data.rows),
        "ranges", "fitted", "fit_seconds", "warnings", "validation");
}

json_t *model_document_results(const TrainingRequest *request, const Model *model, const Notes *notes,
                               const Assessment *assessment)
{
    return json_pack("{so so sf so so}", "ranges", ranges_json(model_domain(model)), "fitted",
                     notes_fitted_json(notes), "fit_seconds", assessment->fit_seconds, "warnings",
                     notes_warnings_json(notes), "validation", validation_json(request, assessment));
}

bool model_annotate_from(Model *model, const Dataset *dataset, const Measurements *data, const RowSet *rows,
                         const Metrics *validation, Fault *fault)
{
    const Table *table = dataset->table;
    g_autofree char **columns = g_new0(char *, table->columns->len + 1);
    for (size_t i = 0; i < table->columns->len; i++)
        columns[i] = table_column(table, i)->name;
    return model_annotate(model, data, rows, columns, validation, fault);
}

static double metric(const json_t *document, const char *name)
{
    const json_t *value = json_object_get(json_object_get(document, "validation"), name);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool model_upgrade(Model *model, const json_t *document, const Dataset *dataset, Fault *fault)
{
    const Domain *domain = model_domain(model);
    char *inputs[MAX_INPUTS + 1] = {0};
    for (size_t input = 0; input < domain->inputs; input++)
        inputs[input] = (char *)domain->input[input].name;
    Measurements data;
    if (!measurements_of(dataset, inputs, model_response(model, 0)->name, &data, fault))
        return false;
    const json_t *excluded = json_object_get(document, "exclude"); /* rising */
    g_autofree size_t *kept = g_new(size_t, data.rows);
    RowSet rows = {0, kept};
    for (size_t row = 0; row < data.rows; row++)
        if ((size_t)json_integer_value(json_array_get(excluded, row - rows.count)) != row + 1)
            kept[rows.count++] = row;
    Metrics validation = {metric(document, "rmse"), metric(document, "nmse"), metric(document, "mae"),
                          metric(document, "mape_pct"), metric(document, "r2")};
    return model_annotate_from(model, dataset, &data, &rows, &validation, fault);
}

static const double *add_gathered(Table *table, const char *name, const double *column, const RowSet *rows)
{
    double *values = table_add(table, name, COLUMN_NUMBER)->values;
    for (size_t i = 0; i < rows->count; i++)
        values[i] = column[rows->index[i]];
    return values;
}

Table *residuals_new(const Training *training, const Assessment *assessment)
{
    const Measurements *data = tested_data(training);
    const RowSet *tested = &assessment->tested;
    Table *table = table_new(tested->count);
    double *number = table_add(table, "row", COLUMN_NUMBER)->values;
    for (size_t input = 0; input < data->inputs; input++)
        add_gathered(table, data->input[input].name, data->x[input], tested);
    const double *measured = add_gathered(table, "measured", data->target, tested);
    const double *predicted = add_gathered(table, "predicted", assessment->predicted.value, tested);
    add_gathered(table, "low", assessment->predicted.low, tested);
    add_gathered(table, "high", assessment->predicted.high, tested);
    double *error = table_add(table, "error", COLUMN_NUMBER)->values;
    double *error_pct = table_add(table, "error_pct", COLUMN_NUMBER)->values;
    double *outlier = table_add(table, "outlier", COLUMN_FLAG)->values;
    for (size_t i = 0; i < tested->count; i++) {
        number[i] = (double)tested->index[i] + 1;
        error[i] = predicted[i] - measured[i];
        error_pct[i] = 100 * error[i] / fabs(measured[i]);
        outlier[i] = data == &training->data && assessment->outlier[tested->index[i]];
    }
    return table;
}

void residuals_thin_out(Table *residuals, uint64_t max)
{
    const double *outlier = table_column(residuals, residuals->columns->len - 1)->values;
    g_autofree bool *unwanted = g_new(bool, residuals->rows);
    for (size_t row = 0; row < residuals->rows; row++)
        unwanted[row] = row * max % residuals->rows >= max && outlier[row] == 0;
    table_remove_rows(residuals, unwanted);
}
