/* The mean of the k nearest rows. Where the k-th is one of several repeats, their mean stands for it, so
 * the order of a file's rows does not choose among them. */
#include "estimators/classic/sites.h"

enum { K };

static const Param knn_params[] = {
    [K] = {.name = "k",
           .help = "How many of the nearest rows are averaged.",
           .type = PARAM_INTEGER,
           .default_value.number = 3,
           .min = 1,
           .max = MAX_NEIGHBOURS},
};

typedef struct {
    DataSites sites;
    size_t k;
} Knn;

static double mean_of_nearest(const void *state, const double *point, const ExcludedGroup *without)
{
    const Knn *knn = state;
    Neighbours nearest;
    kdtree_nearest(&knn->sites.tree, point, knn->k, without, &nearest);
    double rows = 0, sum = 0;
    for (size_t i = 0; i < nearest.count; i++) {
        double repeats = knn->sites.repeats[nearest.index[i]], room = (double)knn->k - rows;
        double taken = repeats < room ? repeats : room;
        rows += taken;
        sum += taken * knn->sites.y[nearest.index[i]];
    }
    return sum / rows;
}

static Cost knn_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    return sites_cost(rows, groups, inputs, (size_t)params->at[K].number);
}

static bool knn_fit(void *state, const Fit *fit, Fault *fault)
{
    Knn *knn = state;
    knn->k = (size_t)fit->params->at[K].number;
    if (knn->k >= fit->samples->points.rows)
        notes_warn(fit->notes, "k is %zu and there are %zu rows, so every prediction is their mean. Lower k.",
                   knn->k, fit->samples->points.rows);
    SCRATCH(scratch);
    SiteMembership membership;
    return sites_gather(&knn->sites, &membership, fit->samples, KDTREE_MAX_POINTS, fit->arena, &scratch,
                        fault) &&
           sites_hold_out(mean_of_nearest, knn, &knn->sites, &membership, fit, fault);
}

static bool knn_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch)
{
    (void)margin, (void)scratch;
    sites_predict(mean_of_nearest, state, at, mean);
    return true;
}

static double knn_predict_seconds(const void *state, bool margin)
{
    (void)margin;
    const Knn *knn = state;
    return sites_search_seconds(knn->sites.tree.count, knn->sites.tree.inputs, knn->k);
}

static void knn_archive(void *state, size_t inputs, Archive *archive)
{
    Knn *knn = state;
    archive_count(archive, &knn->k, 1, MAX_NEIGHBOURS);
    sites_archive(&knn->sites, inputs, archive);
}

const Method knn_method = {
    .name = "knn",
    .help = "The mean of the nearest measurements.",
    .version = 1,
    .params = knn_params,
    .param_count = COUNT_OF(knn_params),
    .state_size = sizeof(Knn),
    .holds_out = true,
    .check = sites_check,
    .cost = knn_cost,
    .fit = knn_fit,
    .predict = knn_predict,
    .predict_seconds = knn_predict_seconds,
    .archive = knn_archive,
};
