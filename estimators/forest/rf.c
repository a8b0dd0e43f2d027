/* The plain random forest. */
#include "estimators/forest/forest.h"

enum { TREES, FEATURE_FRACTION, DEGREE, MIN_LEAF, BOOTSTRAP };

static const Param rf_params[] = {
    [TREES] = {.name = "trees",
               .help = "How many trees are averaged.",
               .type = PARAM_INTEGER,
               .default_value.number = 100,
               .min = 1,
               .max = MAX_TREES},
    [FEATURE_FRACTION] = {.name = "feature_fraction",
                          .help = "The share of the features that each split tries; it tries at least one.",
                          .type = PARAM_REAL,
                          .default_value.number = 1,
                          .min = 0.001,
                          .max = 1},
    [DEGREE] = {.name = "degree",
                .help = "The features are all products of the inputs up to this degree.",
                .type = PARAM_INTEGER,
                .default_value.number = 1,
                .min = 1,
                .max = MAX_FOREST_DEGREE},
    [MIN_LEAF] = {.name = "min_leaf",
                  .help = "The fewest distinct rows in a leaf.",
                  .type = PARAM_INTEGER,
                  .default_value.number = 1,
                  .min = 1,
                  .max = 100000},
    [BOOTSTRAP] = {.name = "bootstrap",
                   .help = "Whether each tree draws its rows with replacement, or has them all.",
                   .type = PARAM_FLAG,
                   .default_value.number = 1,
                   .min = 0,
                   .max = 1},
};

static TreeRules rules_for(size_t inputs, const Params *params)
{
    size_t features = monomials_count(inputs, (size_t)params->at[DEGREE].number);
    return (TreeRules){
        .features = features,
        .tried = forest_features_tried(features, params->at[FEATURE_FRACTION].number),
        .min_leaf = (size_t)params->at[MIN_LEAF].number,
        .bootstrap = params->at[BOOTSTRAP].number != 0,
    };
}

static bool rf_check(const Samples *samples, const Params *params, Fault *fault)
{
    size_t inputs = samples->points.inputs, degree = (size_t)params->at[DEGREE].number;
    size_t highest = monomials_highest_degree(inputs, degree, MAX_FEATURES);
    if (highest < degree)
        return fault_in_member(fault, "/params/degree",
                               "Degree %zu in %zu inputs gives %zu features, and a forest takes at most %d. "
                               "Use a degree of at most %zu, or fewer inputs.",
                               degree, inputs, monomials_count(inputs, degree), MAX_FEATURES, highest);
    return forest_check_rows(samples, fault);
}

static Cost rf_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    (void)groups;
    TreeRules rules = rules_for(inputs, params);
    return forest_cost(rows, (size_t)params->at[TREES].number, &rules);
}

static bool rf_fit(void *state, const Fit *fit, Fault *fault)
{
    Forest *forest = state;
    forest->map = feature_map_for(&fit->samples->points, (size_t)fit->params->at[DEGREE].number);
    forest->trees = (size_t)fit->params->at[TREES].number;
    TreeRules rules = rules_for(fit->samples->points.inputs, fit->params);
    SCRATCH(scratch);
    SortedFeatures features;
    return features_sort(&features, fit->samples, &forest->map, fit->context, &scratch, fault) &&
           forest_grow(forest, &features, &rules, fit, fault);
}

const Method rf_method = {
    .name = "rf",
    .help = "A random forest of regression trees.",
    .version = 1,
    .params = rf_params,
    .param_count = COUNT_OF(rf_params),
    .state_size = sizeof(Forest),
    .likes_neighbours = true,
    .check = rf_check,
    .cost = rf_cost,
    .fit = rf_fit,
    .predict = forest_predict,
    .predict_seconds = forest_predict_seconds,
    .archive = forest_archive,
};
