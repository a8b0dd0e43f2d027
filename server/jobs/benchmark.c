/* The benchmark job: a part for each trial, and a last task that sums them up. */
#include "server/jobs/benchmark.h"

#include "schema/benchmark/results.h"
#include "server/jobs/task.h"

bool benchmark_open(Benchmark *benchmark, Cache *cache, json_t *request, Fault *fault)
{
    Fields fields = fields_of_json(request, fault);
    fields_require(&fields, "dataset");
    const char *id = fields_text(&fields, "dataset", NULL),
               *test_id = fields_text(&fields, "test_dataset", NULL);
    if (fault->kind == FAULT_NONE)
        benchmark->dataset = cache_get(cache, KIND_DATASET, id, fault);
    if (fault->kind == FAULT_NONE && test_id)
        benchmark->test = cache_get(cache, KIND_DATASET, test_id, fault);
    if (fault->kind == FAULT_NONE)
        benchmark->plan = plan_read(&fields, benchmark->dataset->dataset,
                                    benchmark->test ? benchmark->test->dataset : NULL);
    return benchmark->plan;
}

void benchmark_close(Benchmark *benchmark)
{
    g_clear_pointer(&benchmark->plan, plan_free);
    g_clear_pointer(&benchmark->dataset, cached_release);
    g_clear_pointer(&benchmark->test, cached_release);
}

static GBytes *run_trial(const Task *task, Fault *fault)
{
    g_auto(Benchmark) benchmark = {0};
    SCRATCH(scratch);
    Trial trial;
    if (!benchmark_open(&benchmark, task->cache, task->order, fault) ||
        !plan_trial(benchmark.plan, task->part, &scratch, &trial, fault))
        return NULL;
    Context context = task->context;
    context.seed = plan_trial_seed(benchmark.plan, task->part);
    Notes notes = {0};
    TrialResult result;
    GBytes *record = NULL;
    if (trial_run(&trial, &context, &scratch, &result, &notes, fault))
        record = record_save(&result, &notes, fault);
    notes_clear(&notes);
    return record;
}

static bool fetch_record(const Task *task, size_t part, Arena *arena, Record *record, Fault *fault)
{
    Fault of_part = {0};
    g_autoptr(GBytes) bytes = store_part_result(task->database, task->id, part, &of_part);
    if (bytes)
        return record_load(bytes, arena, record, fault);
    if (of_part.kind != FAULT_UNUSABLE)
        return fault_set(fault, of_part.kind, "%s", of_part.detail);
    size_t size = strlen(of_part.detail) + 1;
    char *reason = ARENA_UNSET(arena, char, size);
    if (!reason)
        return fault_no_memory(fault);
    record->error = memcpy(reason, of_part.detail, size);
    return true;
}

static bool sum_up(const Task *task, TaskResult *result, Fault *fault)
{
    g_auto(Benchmark) benchmark = {0};
    if (!benchmark_open(&benchmark, task->cache, task->order, fault))
        return false;
    SCRATCH(scratch);
    size_t trials = plan_trials(benchmark.plan);
    Record *records = ARENA_NEW(&scratch, Record, trials);
    if (!records)
        return fault_no_memory(fault);
    for (size_t part = 0; part < trials; part++)
        if (!context_proceed(&task->context, fault) ||
            !fetch_record(task, part, &scratch, &records[part], fault))
            return false;
    result->members = results_json(benchmark.plan, records, fault);
    result->content = predictions_save(records, trials, fault);
    return result->members && result->content;
}

const JobType benchmark_job = {.run_part = run_trial, .finish = sum_up};
