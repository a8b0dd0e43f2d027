#include "schema/benchmark/results.h"

#include "estimators/metrics.h"

#include <math.h>

/* What is measured in each repeat, and reported as a mean and a deviation. */
enum { SCORES = 7 };
static const char *const score_names[SCORES] = {"rmse", "nmse",        "mae",        "mape_pct",
                                                "r2",   "training_r2", "fit_seconds"};

/* One method at one hold-out, over the repeats that succeeded. */
typedef struct {
    size_t repeats, points;
    double score[SCORES][MAX_REPEATS];
    double *truth, *predicted;  /* all repeats' points, one after another */
    const char *error, *fitted; /* the first of each */
} Tally;

static void tally_add(Tally *tally, const Record *record, const RowSet *test, const double *target)
{
    if (record->error) {
        tally->error = tally->error ? tally->error : record->error;
        return;
    }
    double *truth = tally->truth + tally->points, *predicted = tally->predicted + tally->points;
    for (size_t i = 0; i < test->count; i++) {
        truth[i] = target[test->index[i]];
        predicted[i] = record->result.predicted[i];
    }
    Metrics metrics = metrics_compare(truth, predicted, test->count);
    const double scores[SCORES] = {metrics.rmse,
                                   metrics.nmse,
                                   metrics.mae,
                                   metrics.mape_pct,
                                   metrics.r2,
                                   record->result.training_r2,
                                   record->result.fit_seconds};
    for (size_t score = 0; score < SCORES; score++)
        tally->score[score][tally->repeats] = scores[score];
    tally->repeats++;
    tally->points += test->count;
    tally->fitted = tally->fitted ? tally->fitted : record->fitted;
}

static json_t *relative_error_json(const Tally *tally)
{
    RelativeError error = relative_error_of(tally->truth, tally->predicted, tally->points);
    json_t *bands = tally->points > 0 ? json_array() : NULL;
    for (size_t band = 0; bands && band < ERROR_BANDS; band++)
        json_array_append_new(bands, json_real(error.bands_pct[band]));
    return json_pack("{so so so?}", "mean_pct", json_number_or_null(error.mean_pct), "variance_permille",
                     json_number_or_null(error.variance_permille), "bands_pct", bands);
}

static json_t *result_json(const Contestant *contestant, double holdout, const Tally *tally)
{
    json_t *result = contestant_json(contestant);
    json_object_set_new(result, "holdout", json_number_or_null(holdout));
    json_object_set_new(result, "repeats", json_integer(tally->repeats));
    for (size_t score = 0; score < SCORES; score++) {
        Spread spread = spread_of(tally->score[score], tally->repeats);
        json_object_set_new(result, score_names[score],
                            json_pack("{so so}", "mean", json_number_or_null(spread.mean), "sd",
                                      json_number_or_null(spread.sd)));
    }
    json_object_set_new(result, "relative_error", relative_error_json(tally));
    json_object_set_new(result, "fitted", tally->fitted ? json_loads(tally->fitted, 0, NULL) : json_null());
    json_object_set_new(result, "error", json_text_or_null(tally->error));
    return result;
}

static json_t *split_json(double holdout, size_t repeat, const RowSet *test)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < test->count; i++)
        json_array_append_new(rows, json_integer(test->index[i] + 1));
    return json_pack("{so sI so}", "holdout", json_number_or_null(holdout), "repeat", (json_int_t)repeat + 1,
                     "test_rows", rows);
}

static bool append_holdout(const Plan *plan, size_t holdout, const Record *records, json_t *results,
                           json_t *splits, Fault *fault)
{
    SCRATCH(scratch);
    RowSet test[MAX_REPEATS];
    size_t first_split = holdout * plan->repeats, points = 0;
    for (size_t repeat = 0; repeat < plan->repeats; repeat++) {
        if (!plan_test_rows(plan, first_split + repeat, &scratch, &test[repeat], fault))
            return false;
        json_array_append_new(splits, split_json(plan->holdout[holdout], repeat, &test[repeat]));
        points += test[repeat].count;
    }
    double *truth = ARENA_UNSET(&scratch, double, points), *predicted = ARENA_UNSET(&scratch, double, points);
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t method = 0; method < plan->methods; method++) {
        Tally tally = {.truth = truth, .predicted = predicted};
        for (size_t repeat = 0; repeat < plan->repeats; repeat++) {
            const Record *record = &records[(first_split + repeat) * plan->methods + method];
            if (!record->error && record->result.count != test[repeat].count)
                return fault_set(fault, FAULT_INTERNAL,
                                 "The workers split the data differently. Run it again.");
            tally_add(&tally, record, &test[repeat], plan->inputs.test.target);
        }
        json_array_append_new(results, result_json(&plan->method[method], plan->holdout[holdout], &tally));
    }
    return true;
}

json_t *results_json(const Plan *plan, const Record *records, Fault *fault)
{
    g_autoptr(json_t) results = json_array();
    g_autoptr(json_t) splits = json_array();
    for (size_t holdout = 0; holdout < plan->holdouts; holdout++)
        if (!append_holdout(plan, holdout, records, results, splits, fault))
            return NULL;
    return json_pack("{sO sO}", "results", results, "splits", splits);
}

/* Sets a cell from a JSON value. The first row makes the columns. */
PRINTF_LIKE(5)
static void set_cell(Table *table, size_t row, ColumnType type, const json_t *value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Column *column = row == 0 ? table_add(table, name, type) : table_find(table, name);
    if (type == COLUMN_TEXT)
        column->texts[row] = table_text(table, json_string_value(value));
    else if (json_is_number(value))
        column->values[row] = json_number_value(value);
}

static void set_result(Table *table, size_t row, const json_t *result)
{
    set_cell(table, row, COLUMN_TEXT, json_object_get(result, "label"), "label");
    set_cell(table, row, COLUMN_TEXT, json_object_get(result, "method"), "method");
    set_cell(table, row, COLUMN_NUMBER, json_object_get(result, "holdout"), "holdout");
    set_cell(table, row, COLUMN_NUMBER, json_object_get(result, "repeats"), "repeats");
    for (const char *const *name = score_names; name < score_names + SCORES; name++) {
        const json_t *spread = json_object_get(result, *name);
        set_cell(table, row, COLUMN_NUMBER, json_object_get(spread, "mean"), "%s_mean", *name);
        set_cell(table, row, COLUMN_NUMBER, json_object_get(spread, "sd"), "%s_sd", *name);
    }
    const json_t *error = json_object_get(result, "relative_error");
    set_cell(table, row, COLUMN_NUMBER, json_object_get(error, "mean_pct"), "relative_error_mean_pct");
    set_cell(table, row, COLUMN_NUMBER, json_object_get(error, "variance_permille"),
             "relative_error_variance_permille");
    const json_t *bands = json_object_get(error, "bands_pct");
    const double *from = error_band_floors_pct;
    size_t last = ERROR_BANDS - 1;
    for (size_t band = 0; band < last; band++)
        set_cell(table, row, COLUMN_NUMBER, json_array_get(bands, band), "band_%g_%g_pct", from[band],
                 from[band + 1]);
    set_cell(table, row, COLUMN_NUMBER, json_array_get(bands, last), "band_over_%g_pct", from[last]);
    set_cell(table, row, COLUMN_TEXT, json_object_get(result, "error"), "error");
}

Table *results_table(const json_t *benchmark)
{
    const json_t *results = json_object_get(benchmark, "results");
    Table *table = table_new(json_array_size(results));
    for (size_t row = 0; row < table->rows; row++)
        set_result(table, row, json_array_get(results, row));
    return table;
}
