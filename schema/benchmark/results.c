#include "schema/benchmark/results.h"

#include "schema/operations/names.h"

#include <math.h>

enum { OWN_COLUMNS = 7, MAX_PREDICTION_CELLS = 8000000 /* about 200 MB of JSON */ };

const char *const score_names[SCORES] = {"rmse", "nmse",        "mae",        "mape_pct",
                                         "r2",   "training_r2", "fit_seconds"};

bool results_summarise(BenchmarkResults *results, const BenchmarkPlan *plan, Fault *fault)
{
    size_t methods = results->methods = plan->methods, repeats = results->repeats = plan->repeats;
    results->holdouts = plan->holdouts;
    memcpy(results->holdout, plan->holdout, sizeof results->holdout);
    g_autoptr(GString) inputs = g_string_new(NULL);
    for (size_t method = 0; method < methods; method++) {
        results->label[method] = plan->method[method].label;
        results->method[method] = plan->method[method].recipe.method->name;
        for (char **name = plan->method[method].inputs->names; *name; name++)
            g_string_append_printf(inputs, "%s,", *name);
    }
    results->target = plan->inputs.test.target_name;
    results->inputs = arena_text(&results->arena, inputs->str);
    results->summary = ARENA_NEW(&results->arena, TrialSummary, plan->holdouts * methods);
    results->test = ARENA_NEW(&results->arena, RowSet, results_splits(results));
    if (results->arena.failed)
        return fault_no_memory(fault);
    for (size_t i = 0; i < benchmark_trials(plan); i++) {
        RowSet *test = &results->test[i / methods];
        if (i % methods == 0 && !benchmark_test_rows(plan, i / methods, &results->arena, test, fault))
            return false;
        if (!results->trial[i].error && results->trial[i].count != test->count)
            return fault_set(fault, FAULT_INTERNAL, "The workers split the data differently. Run it again.");
    }
    for (size_t i = 0; i < plan->holdouts * methods; i++) {
        SCRATCH(scratch);
        size_t split = i / methods * repeats;
        results->summary[i] =
            trials_summarise(&results->trial[split * methods + i % methods], methods, &results->test[split],
                             repeats, plan->inputs.test.target, &scratch);
        if (scratch.failed)
            return fault_no_memory(fault);
    }
    return true;
}

static json_t *summary_json(const BenchmarkMethod *entry, double holdout, const TrialSummary *summary)
{
    json_t *result = benchmark_method_json(entry), *bands = summary->repeats > 0 ? json_array() : NULL;
    json_object_set_new(result, "holdout", json_number_or_null(holdout));
    json_object_set_new(result, "repeats", json_integer(summary->repeats));
    for (Score score = 0; score < SCORES; score++)
        json_object_set_new(result, score_names[score],
                            json_pack("{so so}", "mean", json_number_or_null(summary->mean[score]), "sd",
                                      json_number_or_null(summary->sd[score])));
    for (size_t band = 0; bands && band < ERROR_BANDS; band++)
        json_array_append_new(bands, json_real(summary->bands_pct[band]));
    json_object_set_new(result, "relative_error",
                        json_pack("{so so so?}", "mean_pct", json_number_or_null(summary->error_mean_pct),
                                  "variance_permille", json_number_or_null(summary->error_variance_permille),
                                  "bands_pct", bands));
    json_object_set_new(result, "fitted",
                        summary->fitted ? json_loads(summary->fitted, 0, NULL) : json_null());
    json_object_set_new(result, "error", json_text_or_null(summary->error));
    return result;
}

json_t *results_json(const BenchmarkResults *results, const BenchmarkPlan *plan)
{
    json_t *summaries = json_array();
    for (size_t i = 0; i < results->holdouts * results->methods; i++)
        json_array_append_new(summaries,
                              summary_json(&plan->method[i % results->methods],
                                           results->holdout[i / results->methods], &results->summary[i]));
    return json_pack("{so}", "results", summaries);
}

/* A column of one number of each summary, given the first summary's. */
PRINTF_LIKE(3) static void add_figure(Table *table, const double *first, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    double *values = table_add(table, name, COLUMN_NUMBER)->values;
    for (size_t row = 0; row < table->rows; row++)
        memcpy(&values[row], (const char *)first + row * sizeof(TrialSummary), sizeof *values);
}

Table *results_table(const BenchmarkResults *results)
{
    Table *table = table_new(results->holdouts * results->methods);
    const char **label = table_add(table, "label", COLUMN_TEXT)->texts,
               **method = table_add(table, "method", COLUMN_TEXT)->texts;
    double *holdout = table_add(table, "holdout", COLUMN_NUMBER)->values;
    double *repeats = table_add(table, "repeats", COLUMN_NUMBER)->values;
    const TrialSummary *summary = results->summary;
    for (Score score = 0; score < SCORES; score++) {
        add_figure(table, &summary->mean[score], "%s_mean", score_names[score]);
        add_figure(table, &summary->sd[score], "%s_sd", score_names[score]);
    }
    add_figure(table, &summary->error_mean_pct, "relative_error_mean_pct");
    add_figure(table, &summary->error_variance_permille, "relative_error_variance_permille");
    const double *from = error_band_floors_pct;
    for (size_t band = 0; band < ERROR_BANDS - 1; band++)
        add_figure(table, &summary->bands_pct[band], "band_%g_%g_pct", from[band], from[band + 1]);
    add_figure(table, &summary->bands_pct[ERROR_BANDS - 1], "band_over_%g_pct", from[ERROR_BANDS - 1]);
    const char **error = table_add(table, "error", COLUMN_TEXT)->texts;
    for (size_t row = 0; row < table->rows; row++) {
        label[row] = results->label[row % results->methods];
        method[row] = results->method[row % results->methods];
        holdout[row] = results->holdout[row / results->methods];
        repeats[row] = (double)summary[row].repeats;
        error[row] = summary[row].error;
    }
    return table;
}

PredictionFilter prediction_filter_read(Fields *query, const BenchmarkResults *results)
{
    PredictionFilter filter = {.label = fields_text(query, "label", NULL)};
    filter.holdout = fields_number(query, "holdout", NAN, 0, 1);
    filter.repeat = fields_integer(query, "repeat", 0, 1, (int64_t)results->repeats);
    filter.sample = fields_integer(query, "sample", 0, 1, INT32_MAX);
    bool has_label = !filter.label, has_holdout = isnan(filter.holdout);
    for (size_t i = 0; i < results->methods && !has_label; i++)
        has_label = g_str_equal(results->label[i], filter.label);
    for (size_t i = 0; i < results->holdouts; i++)
        has_holdout |= results->holdout[i] == filter.holdout;
    if (!has_label)
        fields_refuse(query, "label", "must be the label of one of this benchmark's methods.");
    if (!has_holdout)
        fields_refuse(query, "holdout", "must be one of the shares that this benchmark held out.");
    return filter;
}

/* How many of a trial's predictions pass, before any sampling: all or none. */
static size_t count_passing(const BenchmarkResults *results, size_t trial, const PredictionFilter *filter)
{
    size_t split = trial / results->methods;
    bool passes = (!filter->label || g_str_equal(filter->label, results->label[trial % results->methods])) &&
                  (isnan(filter->holdout) || filter->holdout == results->holdout[split / results->repeats]) &&
                  (filter->repeat == 0 || filter->repeat == split % results->repeats + 1);
    return passes ? results->trial[trial].count : 0;
}

/* Methods share inputs, and each stands once. The table's own columns keep their names. */
static void add_inputs(Table *table, char *const *names, const Table *scored)
{
    const double *row_number = table_numbers(table, "row");
    for (; **names; names++) {
        guint index = 0;
        bool is_own =
            g_ptr_array_find(table->columns, table_find(table, *names), &index) && index < OWN_COLUMNS;
        g_autofree char *name = g_strconcat(is_own ? GIVEN_PREFIX : "", *names, NULL);
        if (table_find(table, name))
            continue;
        const double *source = table_numbers(scored, *names);
        double *values = table_add(table, name, COLUMN_NUMBER)->values;
        for (size_t row = 0; row < table->rows; row++)
            values[row] = source[(size_t)row_number[row] - 1];
    }
}

Table *predictions_table(const BenchmarkResults *results, const Table *scored, const PredictionFilter *filter,
                         Fault *fault)
{
    size_t trials = results_splits(results) * results->methods, all = 0, rows = 0;
    for (size_t trial = 0; trial < trials; trial++)
        all += count_passing(results, trial, filter);
    size_t step = filter->sample > 0 && all > filter->sample ? (all - 1) / filter->sample + 1 : 1;
    for (size_t trial = 0; trial < trials; trial++)
        rows += (count_passing(results, trial, filter) + step - 1) / step;
    g_auto(GStrv) inputs = g_strsplit(results->inputs, ",", -1);
    if (rows * (OWN_COLUMNS + (g_strv_length(inputs) - 1) / results->methods) > MAX_PREDICTION_CELLS) {
        fault_set(fault, FAULT_UNUSABLE,
                  "These %zu predictions make a table of over %d cells. Ask for them by label, holdout or "
                  "repeat, or for a sample.",
                  rows, MAX_PREDICTION_CELLS);
        return NULL;
    }
    Table *table = table_new(rows);
    const char **label = table_add(table, "label", COLUMN_TEXT)->texts;
    double *holdout = table_add(table, "holdout", COLUMN_NUMBER)->values;
    double *repeat = table_add(table, "repeat", COLUMN_NUMBER)->values;
    double *row_number = table_add(table, "row", COLUMN_NUMBER)->values;
    double *measured = table_add(table, "measured", COLUMN_NUMBER)->values;
    double *predicted = table_add(table, "predicted", COLUMN_NUMBER)->values;
    double *error_pct = table_add(table, "error_pct", COLUMN_NUMBER)->values;
    const double *target = table_numbers(scored, results->target);
    for (size_t trial = 0, row = 0; trial < trials; trial++) {
        size_t split = trial / results->methods, count = count_passing(results, trial, filter);
        for (size_t i = 0; i < count; i += step, row++) {
            size_t index = results->test[split].index[i];
            label[row] = results->label[trial % results->methods];
            holdout[row] = results->holdout[split / results->repeats];
            repeat[row] = (double)(split % results->repeats + 1);
            row_number[row] = (double)index + 1;
            measured[row] = target[index];
            predicted[row] = results->trial[trial].predicted[i];
            error_pct[row] = 100 * relative_error(predicted[row], measured[row]);
        }
    }
    add_inputs(table, inputs, scored);
    return table;
}
