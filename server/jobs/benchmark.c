/* The benchmark job: a part for each trial, and a last task that sums them up. */
#include "server/jobs/benchmark.h"

#include "formats/write/json.h"
#include "schema/benchmark/results.h"
#include "schema/labels.h"
#include "server/jobs/task.h"

bool benchmark_open(Benchmark *benchmark, Cache *cache, json_t *request, Fault *fault)
{
    Fields fields = fields_of_json(request, fault);
    benchmark->labels = labels_read(&fields);
    fields_require(&fields, "dataset");
    const char *id = fields_text(&fields, "dataset", NULL),
               *test_id = fields_text(&fields, "test_dataset", NULL);
    if (fault->kind == FAULT_NONE)
        benchmark->dataset = cache_get(cache, KIND_DATASET, id, fault);
    if (fault->kind == FAULT_NONE && test_id)
        benchmark->test = cache_get(cache, KIND_DATASET, test_id, fault);
    if (fault->kind == FAULT_NONE)
        benchmark->plan = benchmark_read(&fields, benchmark->dataset->dataset,
                                         benchmark->test ? benchmark->test->dataset : NULL);
    return benchmark->plan;
}

void benchmark_close(Benchmark *benchmark)
{
    g_clear_pointer(&benchmark->plan, benchmark_free);
    g_clear_pointer(&benchmark->dataset, cached_release);
    g_clear_pointer(&benchmark->labels, json_decref);
    g_clear_pointer(&benchmark->test, cached_release);
}

static GBytes *run_trial(const Task *task, Fault *fault)
{
    g_auto(Benchmark) benchmark = {0};
    SCRATCH(scratch);
    Trial trial;
    if (!benchmark_open(&benchmark, task->cache, task->order, fault) ||
        !benchmark_trial(benchmark.plan, task->part, &scratch, &trial, fault))
        return NULL;
    Context context = task->context;
    context.seed = benchmark_trial_seed(benchmark.plan, task->part);
    Notes notes = {0};
    TrialResult result = {0};
    GBytes *record = NULL;
    if (trial_run(&trial, &context, &scratch, &result, &notes, fault))
        record = trial_save(&result, &notes, fault);
    notes_clear(&notes);
    return record;
}

static bool fetch_trial(const Task *task, size_t part, Arena *arena, TrialResult *trial, Fault *fault)
{
    Fault of_part = {0};
    g_autoptr(GBytes) bytes = store_part_result(task->database, task->id, part, &of_part);
    if (bytes)
        return trial_load(trial, bytes, arena, fault);
    if (of_part.kind != FAULT_UNUSABLE)
        return fault_set(fault, of_part.kind, "%s", of_part.detail);
    trial->error = arena_text(arena, of_part.detail);
    return trial->error || fault_no_memory(fault);
}

/* The member `splits` may list two million rows, so it is kept as text, apart from the document. */
static GBytes *splits_text(const BenchmarkResults *results)
{
    GString *text = g_string_new("[");
    for (size_t split = 0; split < results_splits(results); split++) {
        g_autoptr(json_t) holdout = json_number_or_null(results->holdout[split / results->repeats]);
        g_string_append_c(json_key(text, NULL), '{');
        json_append(json_key(text, "holdout"), holdout);
        number_append(json_key(text, "repeat"), (double)(split % results->repeats + 1));
        g_string_append_c(json_key(text, "test_rows"), '[');
        for (size_t i = 0; i < results->test[split].count; i++)
            number_append(json_key(text, NULL), (double)results->test[split].index[i] + 1);
        g_string_append(text, "]}");
    }
    return g_string_free_to_bytes(g_string_append_c(text, ']'));
}

static bool sum_up(const Task *task, TaskResult *result, Fault *fault)
{
    g_auto(Benchmark) benchmark = {0};
    if (!benchmark_open(&benchmark, task->cache, task->order, fault))
        return false;
    g_auto(BenchmarkResults) results = {0};
    size_t trials = benchmark_trials(benchmark.plan);
    results.trial = ARENA_NEW(&results.arena, TrialResult, trials);
    if (!results.trial)
        return fault_no_memory(fault);
    for (size_t part = 0; part < trials; part++)
        if (!context_proceed(&task->context, fault) ||
            !fetch_trial(task, part, &results.arena, &results.trial[part], fault))
            return false;
    if (!results_summarise(&results, benchmark.plan, fault))
        return false;
    result->members = results_json(&results, benchmark.plan);
    result->details = splits_text(&results);
    result->content = results_save(&results, fault);
    return result->content;
}

const JobType benchmark_job = {.run_part = run_trial, .finish = sum_up};
