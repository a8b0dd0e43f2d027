/* Joins the stored predictions with the benchmark's splits and the measurements that they stand for. */
#include "schema/benchmark/results.h"

#include <math.h>

enum { OWN_COLUMNS = 7, MAX_PREDICTION_CELLS = 8000000 };

static const char *label_of(const json_t *method)
{
    return json_string_value(json_object_get(method, "label"));
}

static double holdout_of(const json_t *split)
{
    const json_t *holdout = json_object_get(split, "holdout");
    return json_is_number(holdout) ? json_number_value(holdout) : NAN;
}

static size_t repeat_of(const json_t *split)
{
    return json_integer_value(json_object_get(split, "repeat"));
}

PredictionFilter prediction_filter_read(Fields *query, const json_t *benchmark)
{
    PredictionFilter filter = {.label = fields_text(query, "label", NULL)};
    filter.holdout = fields_number(query, "holdout", NAN, 0, 1);
    filter.repeat =
        fields_integer(query, "repeat", 0, 1, json_integer_value(json_object_get(benchmark, "repeats")));
    filter.sample = fields_integer(query, "sample", 0, 1, INT32_MAX);
    bool has_label = !filter.label, has_holdout = isnan(filter.holdout);
    const json_t *methods = json_object_get(benchmark, "methods"),
                 *holdouts = json_object_get(benchmark, "holdout");
    for (size_t i = 0; i < json_array_size(methods) && !has_label; i++)
        has_label = g_str_equal(label_of(json_array_get(methods, i)), filter.label);
    for (size_t i = 0; i < json_array_size(holdouts) && !has_holdout; i++)
        has_holdout = json_number_value(json_array_get(holdouts, i)) == filter.holdout;
    if (!has_label)
        fields_refuse(query, "label", "must be the label of one of this benchmark's methods.");
    if (!has_holdout)
        fields_refuse(query, "holdout", "must be one of the shares that this benchmark held out.");
    return filter;
}

static bool filter_passes(const PredictionFilter *filter, const json_t *split, const json_t *method)
{
    return (!filter->label || g_str_equal(filter->label, label_of(method))) &&
           (isnan(filter->holdout) || filter->holdout == holdout_of(split)) &&
           (filter->repeat == 0 || filter->repeat == repeat_of(split));
}

/* Each input of any method, at the data set's rows. The table's own columns keep their names. */
static void add_inputs(Table *table, const json_t *methods, const Dataset *scored)
{
    const double *row_number = table_numbers(table, "row");
    for (size_t i = 0; i < json_array_size(methods); i++) {
        const json_t *inputs = json_object_get(json_array_get(methods, i), "inputs");
        for (size_t j = 0; j < json_array_size(inputs); j++) {
            const char *name = json_string_value(json_array_get(inputs, j));
            if (table_find(table, name))
                continue;
            const double *source = table_numbers(scored->table, name);
            double *values = table_add(table, name, COLUMN_NUMBER)->values;
            for (size_t row = 0; row < table->rows; row++)
                values[row] = source[(size_t)row_number[row] - 1];
        }
    }
}

/* Empties the trials that the filter drops. Of the others' predictions, every `step`th makes one of `rows`.
 */
static bool select_rows(const json_t *splits, const json_t *methods, const PredictionFilter *filter,
                        TrialResult *results, size_t *step, size_t *rows, Fault *fault)
{
    size_t method_count = json_array_size(methods), trials = json_array_size(splits) * method_count, all = 0;
    for (size_t trial = 0; trial < trials; trial++) {
        if (!filter_passes(filter, json_array_get(splits, trial / method_count),
                           json_array_get(methods, trial % method_count)))
            results[trial].count = 0;
        all += results[trial].count;
    }
    *step = filter->sample > 0 && all > filter->sample ? (all - 1) / filter->sample + 1 : 1;
    *rows = 0;
    for (size_t trial = 0; trial < trials; trial++)
        *rows += (results[trial].count + *step - 1) / *step;
    size_t columns = OWN_COLUMNS + json_array_size(json_object_get(json_array_get(methods, 0), "inputs"));
    return *rows * columns <= MAX_PREDICTION_CELLS ||
           fault_set(fault, FAULT_UNUSABLE,
                     "These %zu predictions make a table of over %d cells. Ask for them by label, holdout or "
                     "repeat, or for a sample.",
                     *rows, MAX_PREDICTION_CELLS);
}

Table *predictions_table(const json_t *benchmark, GBytes *saved, const Dataset *scored,
                         const PredictionFilter *filter, Fault *fault)
{
    const json_t *splits = json_object_get(benchmark, "splits");
    const json_t *methods = json_object_get(benchmark, "methods");
    size_t method_count = json_array_size(methods), trials = json_array_size(splits) * method_count, step,
           rows;
    SCRATCH(scratch);
    TrialResult *results = predictions_load(saved, trials, &scratch, fault);
    if (!results || !select_rows(splits, methods, filter, results, &step, &rows, fault))
        return NULL;

    Table *table = table_new(rows);
    const char **label = table_add(table, "label", COLUMN_TEXT)->texts;
    double *holdout = table_add(table, "holdout", COLUMN_NUMBER)->values;
    double *repeat = table_add(table, "repeat", COLUMN_NUMBER)->values;
    double *row_number = table_add(table, "row", COLUMN_NUMBER)->values;
    double *measured = table_add(table, "measured", COLUMN_NUMBER)->values;
    double *predicted = table_add(table, "predicted", COLUMN_NUMBER)->values;
    double *error_pct = table_add(table, "error_pct", COLUMN_NUMBER)->values;
    const double *bsfc = table_numbers(scored->table, "bsfc_g_kwh");
    for (size_t trial = 0, row = 0; trial < trials; trial++) {
        const json_t *split = json_array_get(splits, trial / method_count);
        const json_t *test_rows = json_object_get(split, "test_rows");
        for (size_t i = 0; i < results[trial].count; i += step, row++) {
            label[row] = table_text(table, label_of(json_array_get(methods, trial % method_count)));
            holdout[row] = holdout_of(split);
            repeat[row] = repeat_of(split);
            row_number[row] = json_integer_value(json_array_get(test_rows, i));
            measured[row] = bsfc[(size_t)row_number[row] - 1];
            predicted[row] = results[trial].predicted[i];
            error_pct[row] = 100 * (predicted[row] / measured[row] - 1);
        }
    }
    add_inputs(table, methods, scored);
    return table;
}
