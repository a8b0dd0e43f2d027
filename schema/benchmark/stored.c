#include "schema/benchmark/results.h"

enum { TRIAL_VERSION = 1, RESULTS_VERSION = 2 };

/* Of any length, or NULL. */
static void archive_string(Archive *archive, const char **text)
{
    size_t size = archive->loading || !*text ? 0 : strlen(*text) + 1;
    archive_count(archive, &size, 0, SIZE_MAX);
    if (size > 0)
        ARCHIVE_ARRAY(archive, *text, size);
    archive_require(archive, size == 0 || (*text && (*text)[size - 1] == '\0'));
}

static void archive_predictions(Archive *archive, TrialResult *trial)
{
    archive_count(archive, &trial->count, 0, SIZE_MAX);
    ARCHIVE_ARRAY(archive, trial->predicted, trial->count);
}

static void archive_trial(Archive *archive, TrialResult *trial)
{
    archive_count(archive, &(size_t){TRIAL_VERSION}, TRIAL_VERSION, TRIAL_VERSION);
    ARCHIVE_VALUE(archive, trial->fit_seconds);
    ARCHIVE_VALUE(archive, trial->training_r2);
    archive_predictions(archive, trial);
    archive_string(archive, &trial->fitted);
}

static bool allocate(BenchmarkResults *results)
{
    results->summary = ARENA_NEW(&results->arena, TrialSummary, results->holdouts * results->methods);
    results->test = ARENA_NEW(&results->arena, RowSet, results_splits(results));
    results->trial = ARENA_NEW(&results->arena, TrialResult, results_splits(results) * results->methods);
    return !results->arena.failed;
}

static void archive_summaries_and_splits(Archive *archive, BenchmarkResults *results)
{
    archive_count(archive, &results->holdouts, 1, MAX_HOLDOUTS);
    archive_count(archive, &results->repeats, 1, MAX_REPEATS);
    archive_count(archive, &results->methods, 1, MAX_BENCHMARK_METHODS);
    if (!archive_require(archive, !archive->loading || allocate(results)))
        return;
    archive_bytes(archive, results->holdout, results->holdouts * sizeof *results->holdout);
    archive_string(archive, &results->target);
    archive_string(archive, &results->inputs);
    for (size_t method = 0; method < results->methods; method++) {
        archive_string(archive, &results->label[method]);
        archive_string(archive, &results->method[method]);
    }
    for (size_t i = 0; i < results->holdouts * results->methods; i++) {
        TrialSummary *summary = &results->summary[i];
        archive_count(archive, &summary->repeats, 0, results->repeats);
        ARCHIVE_VALUE(archive, summary->mean);
        ARCHIVE_VALUE(archive, summary->sd);
        ARCHIVE_VALUE(archive, summary->error_mean_pct);
        ARCHIVE_VALUE(archive, summary->error_variance_permille);
        ARCHIVE_VALUE(archive, summary->bands_pct);
        archive_string(archive, &summary->error);
    }
    for (RowSet *test = results->test; test < results->test + results_splits(results); test++) {
        archive_count(archive, &test->count, 1, SIZE_MAX);
        ARCHIVE_ARRAY(archive, test->index, test->count);
    }
}

static void read_version_1_summary(TrialSummary *summary, const json_t *result)
{
    summary->repeats = json_integer_value(json_object_get(result, "repeats"));
    summary->error = json_string_value(json_object_get(result, "error"));
    for (Score score = 0; score < SCORES; score++) {
        summary->mean[score] =
            json_number_or_nan(json_object_get(json_object_get(result, score_names[score]), "mean"));
        summary->sd[score] =
            json_number_or_nan(json_object_get(json_object_get(result, score_names[score]), "sd"));
    }
    const json_t *error = json_object_get(result, "relative_error");
    summary->error_mean_pct = json_number_or_nan(json_object_get(error, "mean_pct"));
    summary->error_variance_permille = json_number_or_nan(json_object_get(error, "variance_permille"));
    for (size_t band = 0; band < ERROR_BANDS; band++)
        summary->bands_pct[band] =
            json_number_or_nan(json_array_get(json_object_get(error, "bands_pct"), band));
}

static bool read_version_1(BenchmarkResults *results, const json_t *document)
{
    const json_t *summaries = json_object_get(document, "results"),
                 *splits = json_object_get(document, "splits");
    results->holdouts = MAX(json_array_size(json_object_get(document, "holdout")), 1);
    results->repeats = json_integer_value(json_object_get(document, "repeats"));
    results->methods = json_array_size(json_object_get(document, "methods"));
    if (!allocate(results))
        return false;
    g_autoptr(GString) inputs = g_string_new(NULL);
    for (size_t i = 0; i < results->holdouts * results->methods; i++) {
        const json_t *result = json_array_get(summaries, i), *names = json_object_get(result, "inputs");
        results->holdout[i / results->methods] = json_number_or_nan(json_object_get(result, "holdout"));
        results->label[i % results->methods] = json_string_value(json_object_get(result, "label"));
        results->method[i % results->methods] = json_string_value(json_object_get(result, "method"));
        for (size_t name = 0; i < results->methods && name < json_array_size(names); name++)
            g_string_append_printf(inputs, "%s,", json_string_value(json_array_get(names, name)));
        read_version_1_summary(&results->summary[i], result);
    }
    results->target = "bsfc_g_kwh";
    results->inputs = arena_text(&results->arena, inputs->str);
    for (size_t split = 0; split < results_splits(results); split++) {
        const json_t *rows = json_object_get(json_array_get(splits, split), "test_rows");
        size_t count = json_array_size(rows), *index = ARENA_UNSET(&results->arena, size_t, count);
        for (size_t i = 0; index && i < count; i++)
            index[i] = json_integer_value(json_array_get(rows, i)) - 1;
        results->test[split] = (RowSet){count, index};
    }
    return !results->arena.failed;
}

static void archive_results(Archive *archive, BenchmarkResults *results, const json_t *document)
{
    size_t version = RESULTS_VERSION;
    archive_count(archive, &version, 1, RESULTS_VERSION);
    if (version == 1)
        archive_require(archive, read_version_1(results, document));
    else
        archive_summaries_and_splits(archive, results);
    for (size_t i = 0; i < results_splits(results) * results->methods && !archive->failed; i++) {
        TrialResult *trial = &results->trial[i];
        archive_predictions(archive, trial);
        archive_require(archive,
                        trial->count == 0 || trial->count == results->test[i / results->methods].count);
    }
}

static GBytes *end_saving(const Archive *archive, Fault *fault)
{
    if (archive->failed)
        fault_no_memory(fault);
    return saved_bytes(archive);
}

static bool was_loaded(const Archive *archive, Fault *fault)
{
    return !archive->failed || fault_set(fault, FAULT_INTERNAL,
                                         "This benchmark's stored predictions cannot be read. Run it again.");
}

GBytes *trial_save(const TrialResult *trial, const Notes *notes, Fault *fault)
{
    g_autoptr(json_t) fitted = notes_fitted_json(notes);
    g_autofree char *text = json_dumps(fitted, JSON_COMPACT);
    TrialResult noted = *trial;
    noted.fitted = text;
    Archive archive = archive_for_saving();
    archive_require(&archive, text);
    archive_trial(&archive, &noted);
    return end_saving(&archive, fault);
}

bool trial_load(TrialResult *trial, GBytes *bytes, Arena *arena, Fault *fault)
{
    Archive archive = archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), arena);
    archive_trial(&archive, trial);
    return was_loaded(&archive, fault);
}

GBytes *results_save(const BenchmarkResults *results, Fault *fault)
{
    Archive archive = archive_for_saving();
    archive_results(&archive, (BenchmarkResults *)results, NULL);
    return end_saving(&archive, fault);
}

bool results_load(BenchmarkResults *results, GBytes *bytes, const json_t *document, Fault *fault)
{
    Archive archive =
        archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &results->arena);
    archive_results(&archive, results, document);
    return was_loaded(&archive, fault);
}
