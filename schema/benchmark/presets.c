#include "schema/benchmark/presets.h"

#include <math.h>

enum { MAX_SWEEP_STEPS = 8 };
_Static_assert(MAX_SWEEP_STEPS *MAX_SWEEP_STEPS <= MAX_CONTESTANTS, "a whole sweep must fit");

const char *const preset_names[] = {"holdout", "partially_shared", "network_size", NULL};

bool forest_paper_has(const Method *method)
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

json_t *preset_methods(Preset preset, Fields *fields)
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
