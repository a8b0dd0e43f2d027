/* Inverse distance weighting: the mean of all rows with weights 1 / dᵖ. A measured point returns the mean
 * of its repeats. */
#include "base/vector.h"
#include "estimators/classic/sites.h"

enum { POWER };
enum {
    MAX_GLOBAL_SITES = 10000, /* past this, a prediction weighs only its neighbours */
    NEIGHBOURS = 64,
    BLOCK = 512,
};

static const double AT_THE_SITE = 1e-18; /* a squared distance */
static const double TINY = 1e-200;       /* far below any power of that */

static const Param idw_params[] = {
    [POWER] = {.name = "power",
               .help = "A measurement's weight is 1 over its distance to this power.",
               .type = PARAM_REAL,
               .default_value.number = 2,
               .min = 0.1,
               .max = 16},
};

typedef struct {
    DataSites sites;
    double power;
} Idw;

typedef struct {
    double weight, sum;
} WeightedSum;

/* Adds some sites, whose squared distances it overwrites. One at the point itself outweighs all else. */
VECTOR_CLONES static void add_weighted(WeightedSum *total, double power, size_t count, double *squared,
                                       const double *repeats, const double *y)
{
    for (size_t i = 0; i < count; i++)
        squared[i] = squared[i] < AT_THE_SITE ? 0 : squared[i];
    if (power != 2) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            squared[i] = pow(squared[i], power / 2);
    }
    double weight = 0, sum = 0;
#pragma omp simd reduction(+ : weight, sum)
    for (size_t i = 0; i < count; i++) {
        double share = repeats[i] / (squared[i] + TINY);
        weight += share;
        sum += share * y[i];
    }
    total->weight += weight;
    total->sum += sum;
}

static double weighted_mean(const void *state, const double *point, const ExcludedGroup *without)
{
    const Idw *idw = state;
    const DataSites *sites = &idw->sites;
    WeightedSum total = {0};
    if (sites->tree.count > MAX_GLOBAL_SITES) {
        Neighbours nearest;
        double repeats[NEIGHBOURS], y[NEIGHBOURS];
        kdtree_nearest(&sites->tree, point, NEIGHBOURS, without, &nearest);
        for (size_t i = 0; i < nearest.count; i++) {
            repeats[i] = sites->repeats[nearest.index[i]];
            y[i] = sites->y[nearest.index[i]];
        }
        add_weighted(&total, idw->power, nearest.count, nearest.squared_distance, repeats, y);
        return total.sum / total.weight;
    }
    for (size_t first = 0; first < sites->tree.count; first += BLOCK) {
        size_t count = sites->tree.count - first < BLOCK ? sites->tree.count - first : BLOCK;
        double squared[BLOCK];
        kdtree_squared_distances(&sites->tree, point, first, count, squared);
        for (size_t i = 0; without && i < count; i++)
            squared[i] = without->group_of[first + i] == without->group ? INFINITY : squared[i];
        add_weighted(&total, idw->power, count, squared, sites->repeats + first, sites->y + first);
    }
    return total.sum / total.weight;
}

static size_t sites_weighed(size_t sites)
{
    return sites > MAX_GLOBAL_SITES ? NEIGHBOURS : sites;
}

static Cost idw_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    (void)params;
    return sites_cost(rows, groups, inputs, sites_weighed(groups));
}

static bool idw_fit(void *state, const Fit *fit, Fault *fault)
{
    Idw *idw = state;
    idw->power = fit->params->at[POWER].number;
    SCRATCH(scratch);
    SiteMembership membership;
    if (!sites_gather(&idw->sites, &membership, fit->samples, MAX_GLOBAL_SITES, fit->arena, &scratch, fault))
        return false;

    notes_number(fit->notes, "neighbours", (double)sites_weighed(idw->sites.tree.count));
    return sites_hold_out(weighted_mean, idw, &idw->sites, &membership, fit, fault);
}

static bool idw_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch)
{
    (void)margin, (void)scratch;
    sites_predict(weighted_mean, state, at, mean);
    return true;
}

static double idw_predict_seconds(const void *state, bool margin)
{
    (void)margin;
    const DataSites *sites = &((const Idw *)state)->sites;
    return sites_search_seconds(sites->tree.count, sites->tree.inputs, sites_weighed(sites->tree.count));
}

static void idw_archive(void *state, size_t inputs, Archive *archive)
{
    Idw *idw = state;
    ARCHIVE_VALUE(archive, idw->power);
    sites_archive(&idw->sites, inputs, archive);
}

const Method idw_method = {
    .name = "idw",
    .help = "The mean of the measurements, weighted by inverse distance.",
    .version = 1,
    .params = idw_params,
    .param_count = COUNT_OF(idw_params),
    .state_size = sizeof(Idw),
    .holds_out = true,
    .check = sites_check,
    .cost = idw_cost,
    .fit = idw_fit,
    .predict = idw_predict,
    .predict_seconds = idw_predict_seconds,
    .archive = idw_archive,
};
