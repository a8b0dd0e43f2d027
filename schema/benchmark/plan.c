#include "schema/benchmark/plan.h"

#include <math.h>

enum { MAX_TRIALS = 10000, MAX_PREDICTIONS = 2000000 };

bool benchmark_test_rows(const BenchmarkPlan *plan, size_t split, Arena *arena, RowSet *rows, Fault *fault)
{
    if (!plan->has_test_dataset)
        return split_draw(&plan->cases, plan->holdout[split / plan->repeats], plan->seed,
                          split % plan->repeats, arena, rows, fault);
    *rows = (RowSet){plan->cases.count, plan->cases.row};
    return rows->count > 0 ||
           fault_in_member(fault, "/test_dataset", "No row of the test data set has a BSFC and every input.");
}

bool benchmark_trial(const BenchmarkPlan *plan, size_t index, Arena *arena, Trial *trial, Fault *fault)
{
    const BenchmarkMethod *entry = &plan->method[index % plan->methods];
    *trial = (Trial){.recipe = &entry->recipe,
                     .training_data = &entry->inputs->training,
                     .test_data = &entry->inputs->test};
    if (!benchmark_test_rows(plan, index / plan->methods, arena, &trial->test_rows, fault))
        return false;
    RowSet withheld = plan->has_test_dataset ? (RowSet){0} : trial->test_rows;
    trial->training_rows = split_rest(&withheld, trial->training_data->rows, arena);
    return !arena->failed || fault_no_memory(fault);
}

uint64_t benchmark_trial_seed(const BenchmarkPlan *plan, size_t index)
{
    return plan->seed + index / plan->methods % plan->repeats;
}

static bool check_size(const BenchmarkPlan *plan, Fault *fault)
{
    size_t trials = benchmark_trials(plan);
    if (trials > MAX_TRIALS)
        return fault_set(
            fault, FAULT_UNUSABLE,
            "This benchmark needs %zu fits, and the limit is %d. Use fewer repeats, hold-outs or "
            "methods.",
            trials, MAX_TRIALS);
    for (size_t split = 0, predictions = 0; split < trials / plan->methods; split++) {
        SCRATCH(scratch);
        RowSet test;
        if (!benchmark_test_rows(plan, split, &scratch, &test, fault))
            return false;
        predictions += test.count * plan->methods;
        if (predictions > MAX_PREDICTIONS)
            return fault_set(fault, FAULT_UNUSABLE,
                             "This benchmark would keep over %d predictions. Use fewer repeats, hold-outs or "
                             "methods: with so many rows, one repeat varies little from the next.",
                             MAX_PREDICTIONS);
    }
    return true;
}

/* A trial of each method on the split with the most training rows stands for the others. */
static bool check_methods(const BenchmarkPlan *plan, Cost *cost, json_t *warnings, Fault *fault)
{
    size_t smallest = 0, able = 0;
    for (size_t i = 1; i < plan->holdouts; i++)
        smallest = plan->holdout[i] < plan->holdout[smallest] ? i : smallest;
    Fault refusal = {0};
    for (size_t method = 0; method < plan->methods; method++) {
        SCRATCH(scratch);
        Trial trial;
        if (!benchmark_trial(plan, smallest * plan->repeats * plan->methods + method, &scratch, &trial,
                             fault))
            return false;
        Cost one = {0};
        refusal = (Fault){0};
        if (model_check(trial.training_data, &trial.training_rows, trial.recipe, &one, &refusal)) {
            able++;
            cost->bytes = fmax(cost->bytes, one.bytes);
            cost->seconds += one.seconds * plan->holdouts * plan->repeats;
        } else {
            g_autofree char *warning =
                g_strdup_printf("%s will fail. %s", plan->method[method].label, refusal.detail);
            json_array_append_new(warnings, json_text_or_null(warning));
        }
    }
    return able > 0 ||
           fault_set(fault, refusal.kind, "No method can fit the training part. %s", refusal.detail);
}

bool benchmark_check(const BenchmarkPlan *plan, Cost *cost, json_t *warnings, Fault *fault)
{
    if (plan->preset == PRESET_PARTIALLY_SHARED && !plan->has_test_dataset)
        json_array_append_new(warnings,
                              json_string("Random test points lie at the training loads, so they say "
                                          "nothing of the loads in between. Give a test_dataset."));
    if (plan->has_test_dataset && plan->inputs.test.target == plan->inputs.training.target)
        json_array_append_new(warnings,
                              json_string("The test data set is the training data set, so these are "
                                          "errors on points that the methods have seen."));
    *cost = (Cost){0};
    return check_size(plan, fault) && check_methods(plan, cost, warnings, fault);
}

json_t *benchmark_method_json(const BenchmarkMethod *entry)
{
    return json_pack("{ss ss so so}", "label", entry->label, "method", entry->recipe.method->name, "params",
                     recipe_params_json(&entry->recipe, &entry->inputs->training), "inputs",
                     json_names_or_null(entry->inputs->names));
}

json_t *benchmark_json(const BenchmarkPlan *plan)
{
    json_t *holdout = json_array(), *methods = json_array();
    for (size_t i = 0; i < plan->holdouts && !plan->has_test_dataset; i++)
        json_array_append_new(holdout, json_real(plan->holdout[i]));
    for (size_t i = 0; i < plan->methods; i++)
        json_array_append_new(methods, benchmark_method_json(&plan->method[i]));
    const InputSet *inputs = plan->paper_inputs.names ? &plan->paper_inputs : &plan->inputs;
    return json_pack("{ss so sI so sI so}", "preset", preset_names[plan->preset], "inputs",
                     json_names_or_null(inputs->names), "seed", (json_int_t)plan->seed, "holdout", holdout,
                     "repeats", (json_int_t)plan->repeats, "methods", methods);
}
