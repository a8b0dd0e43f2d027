#include "schema/benchmark/plan.h"

#include "engine/model/training.h"
#include <math.h>

enum { USUAL_REPEATS = 10, LONGEST_LABEL = 200 };

static const double MIN_HOLDOUT = 0.01, MAX_HOLDOUT = 0.99;

enum { MAX_SWEEP_STEPS = 8 };
_Static_assert(MAX_SWEEP_STEPS *MAX_SWEEP_STEPS <= MAX_BENCHMARK_METHODS, "a whole sweep must fit");

const char *const preset_names[] = {"holdout", "partially_shared", "network_size", NULL};

/* The forest paper gives its methods speed and power as inputs. */
static bool forest_paper_has(const Method *method)
{
    static const char *const names[] = {"knn", "idw", "kriging", "mlp", "polynomial", "rf", "rf_pso", NULL};
    return g_strv_contains(names, method->name);
}

static json_t *psnn_variant(const char *sampling, const char *shared)
{
    return json_pack("{s s+++ ss s{ss ss sb}}", "label", "psnn ", sampling, " ", shared, "method", "psnn",
                     "params", "sampling", sampling, "shared", shared, "blend", false);
}

/* The values that a parameter of mlp takes in the sweep: the member `name`, or else the usual ones. */
static GArray *sweep_steps(Fields *fields, const char *name, const char *param_name, const double *usual,
                           size_t usual_count)
{
    const Param *param = method_find("mlp")->params;
    while (!g_str_equal(param->name, param_name))
        param++;
    GArray *steps = fields_numbers(fields, name, MAX_SWEEP_STEPS, param->min, param->max);
    if (!steps)
        return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(double)), usual, usual_count);
    const double *step = (const double *)steps->data;
    bool valid = steps->len > 0;
    for (size_t i = 0; i < steps->len; i++)
        valid = valid && step[i] == floor(step[i]) && (i == 0 || step[i] > step[i - 1]);
    if (!valid)
        fields_refuse(fields, name, "must be one or more whole numbers, in rising order.");
    return steps;
}

static json_t *size_sweep(Fields *fields)
{
    static const double usual_neurons[] = {10, 25, 50, 100}, usual_epochs[] = {1000, 2500, 5000, 10000};
    g_autoptr(GArray) neurons =
        sweep_steps(fields, "neurons", "hidden", usual_neurons, COUNT_OF(usual_neurons));
    g_autoptr(GArray) epochs = sweep_steps(fields, "epochs", "epochs", usual_epochs, COUNT_OF(usual_epochs));
    json_t *methods = json_array();
    for (size_t i = 0; i < neurons->len; i++)
        for (size_t j = 0; j < epochs->len; j++) {
            int units = g_array_index(neurons, double, i), steps = g_array_index(epochs, double, j);
            json_t *label = json_sprintf("mlp %d-%d %d epochs", units, units, steps);
            json_array_append_new(methods, json_pack("{so ss s{s[ii] si}}", "label", label, "method", "mlp",
                                                     "params", "hidden", units, units, "epochs", steps));
        }
    return methods;
}

/* The papers' experiments, as the `methods` that a user could have written. */
static json_t *preset_methods(BenchmarkPreset preset, Fields *fields)
{
    switch (preset) {
    case PRESET_HOLDOUT:
        return json_pack("[sssssss]", "knn", "idw", "kriging", "mlp", "rf", "rf_pso", "auto");
    case PRESET_PARTIALLY_SHARED:
        return json_pack("[soooo]", "mlp", psnn_variant("bounds", "frozen"),
                         psnn_variant("bounds", "fine_tune"), psnn_variant("gaussian", "frozen"),
                         psnn_variant("gaussian", "fine_tune"));
    case PRESET_NETWORK_SIZE:
        return size_sweep(fields);
    }
    return NULL;
}

static void read_splits(Fields *fields, BenchmarkPlan *plan)
{
    static const double usual[] = {0.2, 0.3, 0.4};
    bool resamples = plan->preset == PRESET_HOLDOUT && !plan->has_test_dataset;
    plan->repeats = fields_integer(fields, "repeats", resamples ? USUAL_REPEATS : 1, 1, MAX_REPEATS);
    plan->holdouts = resamples ? COUNT_OF(usual) : 1;
    memcpy(plan->holdout, usual, sizeof usual);
    if (plan->has_test_dataset)
        plan->holdout[0] = NAN;

    g_autoptr(GArray) shares = fields_numbers(fields, "holdout", MAX_HOLDOUTS, MIN_HOLDOUT, MAX_HOLDOUT);
    if (!shares)
        return;
    if (plan->has_test_dataset)
        fields_refuse(fields, "holdout", "cannot go with test_dataset, which replaces splitting. Drop one.");
    if (shares->len == 0)
        fields_refuse(fields, "holdout", "must list at least one share, such as 0.2.");
    for (plan->holdouts = 0; plan->holdouts < shares->len; plan->holdouts++) {
        double share = plan->holdout[plan->holdouts] = g_array_index(shares, double, plan->holdouts);
        for (size_t earlier = 0; earlier < plan->holdouts; earlier++)
            if (plan->holdout[earlier] == share)
                fields_refuse(fields, "holdout", "lists %g twice. Raise repeats for more splits.", share);
    }
}

/* Takes over the names. */
static bool bind_inputs(InputSet *set, GStrv names, const char *target, const Dataset *dataset,
                        const Dataset *test, Fault *fault)
{
    set->names = names;
    if (!names || !measurements_of(dataset, names, target, &set->training, fault))
        return false;
    Fault of_test = {0};
    return measurements_of(test, names, target, &set->test, &of_test) ||
           fault_in_member(fault, "/test_dataset", "The test data set does not fit. %s", of_test.detail);
}

static bool is_speed_and_load(const Measurements *data)
{
    InputKind first = data->input[0].kind, second = data->input[1].kind;
    return data->inputs == 2 &&
           ((first == INPUT_SPEED && kind_is_load(second)) || (kind_is_load(first) && second == INPUT_SPEED));
}

static bool read_inputs(Fields *fields, BenchmarkPlan *plan, const Dataset *dataset, const Dataset *test)
{
    bool named = fields_take(fields, "inputs"), forest_paper = plan->preset == PRESET_HOLDOUT;
    const char *target = fields_text(fields, "target", dataset_default_target(dataset));
    char *const targets[] = {(char *)target, NULL};
    GStrv names =
        named || forest_paper ? inputs_read(fields, dataset, targets) : inputs_all(dataset, targets);
    if (!bind_inputs(&plan->inputs, names, target, dataset, test, fields->fault))
        return false;
    const char *speed_and_power[] = {input_kind_name(INPUT_SPEED), input_kind_name(INPUT_POWER), NULL};
    bool has_power =
        table_find(dataset->table, speed_and_power[1]) && table_find(test->table, speed_and_power[1]);
    bool as_paper = !named && forest_paper && plan->inputs.training.target_is_bsfc && has_power &&
                    is_speed_and_load(&plan->inputs.training);
    if ((as_paper && !bind_inputs(&plan->paper_inputs, g_strdupv((char **)speed_and_power), target, dataset,
                                  test, fields->fault)) ||
        !subset_read(&plan->subset, fields, dataset, names, NULL, false) ||
        !subset_read(&plan->test_subset, fields, test, names, NULL, true))
        return false;
    subset_apply(&plan->subset, &plan->inputs.training);
    subset_apply(&plan->subset, &plan->paper_inputs.training);
    subset_apply(&plan->test_subset, &plan->inputs.test);
    subset_apply(&plan->test_subset, &plan->paper_inputs.test);
    return true;
}

static bool label_is_taken(const BenchmarkPlan *plan, const char *label)
{
    for (size_t i = 0; i < plan->methods; i++)
        if (g_str_equal(plan->method[i].label, label))
            return true;
    return false;
}

/* Without one, a method goes by its name, numbered from the second on. */
static char *read_label(Fields *entry, const BenchmarkPlan *plan, const Method *method)
{
    const char *given = fields_text(entry, "label", NULL);
    if (given && (!*given || strlen(given) > LONGEST_LABEL))
        fields_refuse(entry, "label", "must be text of 1 to %d bytes.", LONGEST_LABEL);
    if (given && label_is_taken(plan, given))
        fields_refuse(entry, "label", "is that of an earlier method. Give each its own.");
    char *label = g_strdup(given ? given : method->name);
    for (int number = 2; !given && label_is_taken(plan, label); number++) {
        g_free(label);
        label = g_strdup_printf("%s %d", method->name, number);
    }
    return label;
}

/* The request's own `params`, which go to each method that has them and does not set them itself. */
typedef struct {
    json_t *all, *unused;
} CommonParams;

static void add_common_params(json_t *entry, const Method *method, const CommonParams *common)
{
    if (!json_object_get(entry, "params") || json_is_null(json_object_get(entry, "params")))
        json_object_set_new(entry, "params", json_object());
    json_t *params = json_object_get(entry, "params");
    for (const Param *param = method->params; param < method->params + method->param_count; param++) {
        json_t *value = json_object_get(common->all, param->name);
        if (value && !json_object_get(params, param->name)) {
            json_object_set(params, param->name, value);
            json_object_del(common->unused, param->name);
        }
    }
}

static void read_method(Fields *entry, BenchmarkPlan *plan, const CommonParams *common)
{
    fields_require(entry, "method");
    const Method *method = method_find(fields_text(entry, "method", ""));
    if (method)
        add_common_params(entry->object, method, common);
    BenchmarkMethod *compared = &plan->method[plan->methods];
    bool of_paper = method && plan->paper_inputs.names && forest_paper_has(method);
    compared->inputs = of_paper ? &plan->paper_inputs : &plan->inputs;
    if (!recipe_read(entry, &compared->inputs->training, &compared->recipe))
        return;
    compared->label = read_label(entry, plan, compared->recipe.method);
    plan->methods++;
    fields_finish(entry);
}

static void read_methods(Fields *fields, BenchmarkPlan *plan)
{
    json_t *given = fields_array(fields, "methods", MAX_BENCHMARK_METHODS);
    g_autoptr(json_t) entries = given ? json_deep_copy(given) : preset_methods(plan->preset, fields);
    if (json_array_size(entries) == 0)
        fields_refuse(fields, "methods", "must name at least one method.");
    Fields params = fields_object(fields, "params");
    g_autoptr(json_t) unused = json_copy(params.object);
    for (size_t i = 0; i < json_array_size(entries) && fields->fault->kind == FAULT_NONE; i++) {
        json_t *item = json_array_get(entries, i);
        g_autoptr(json_t) object =
            json_is_string(item) ? json_pack("{sO}", "method", item) : json_incref(item);
        Fields entry = fields_of_json(object, fields->fault);
        if (given)
            g_snprintf(entry.pointer, sizeof entry.pointer, "/methods/%zu", i);
        if (json_is_object(object))
            read_method(&entry, plan, &(CommonParams){params.object, unused});
        else
            fault_in_member(
                fields->fault, entry.pointer,
                "Each of \"methods\" must be a method's name, or an object with method, params and "
                "label.");
    }
    if (json_object_size(unused) > 0)
        fields_refuse(
            &params, json_object_iter_key(json_object_iter(unused)),
            "is a parameter that no method of this benchmark leaves open. GET /v1/methods lists them.");
}

BenchmarkPlan *benchmark_read(Fields *fields, const Dataset *dataset, const Dataset *test)
{
    g_autoptr(BenchmarkPlan) plan = g_new0(BenchmarkPlan, 1);
    plan->has_test_dataset = test;
    plan->preset = (BenchmarkPreset)fields_choice(fields, "preset", preset_names, PRESET_HOLDOUT);
    plan->seed = fields_integer(fields, "seed", 0, 0, INT64_MAX);
    read_splits(fields, plan);
    if (!read_inputs(fields, plan, dataset, test ? test : dataset))
        return NULL;
    read_methods(fields, plan);
    if (!fields_finish(fields) ||
        !cases_find(&plan->inputs.test, NULL, &plan->arena, &plan->cases, fields->fault))
        return NULL;
    return g_steal_pointer(&plan);
}

void benchmark_free(BenchmarkPlan *plan)
{
    for (size_t i = 0; i < plan->methods; i++)
        g_free(plan->method[i].label);
    subset_clear(&plan->subset);
    subset_clear(&plan->test_subset);
    g_strfreev(plan->inputs.names);
    g_strfreev(plan->paper_inputs.names);
    arena_clear(&plan->arena);
    g_free(plan);
}

enum { MAX_TRIALS = 10000, MAX_PREDICTIONS = 2000000 };

bool benchmark_test_rows(const BenchmarkPlan *plan, size_t split, Arena *arena, RowSet *rows, Fault *fault)
{
    if (!plan->has_test_dataset)
        return split_draw(&plan->cases, plan->holdout[split / plan->repeats], plan->seed,
                          split % plan->repeats, arena, rows, fault);
    *rows = (RowSet){plan->cases.count, plan->cases.row};
    return rows->count > 0 ||
           fault_in_member(fault, "/test_dataset", "No row of the test data set has %s and every input.",
                           plan->inputs.test.target_name);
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
        Training training = {
            .data = *trial.training_data, .rows = &trial.training_rows, .recipe = *trial.recipe};
        if (training_check(&training, 1, &one, &refusal)) {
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
    return json_pack("{ss ss so sI so sI so}", "preset", preset_names[plan->preset], "target",
                     inputs->training.target_name, "inputs", json_names_or_null(inputs->names), "seed",
                     (json_int_t)plan->seed, "holdout", holdout, "repeats", (json_int_t)plan->repeats,
                     "methods", methods);
}
