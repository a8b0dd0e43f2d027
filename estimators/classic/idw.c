/* Inverse distance weighting: the mean of all rows with weights 1 / dᵖ. A measured place returns the mean
 * of its repeats. */
#include "base/vector.h"
#include "estimators/classic/sites.h"

enum { POWER };
enum {
    MAX_GLOBAL_SITES = 10000, /* past this, a prediction weighs only its neighbours */
    NEIGHBOURS = 64,
    BLOCK = 512,
};

static const double AT_THE_SITE = 1e-18;      /* a squared distance */
static const double NEXT_TO_NOTHING = 1e-200; /* far below any power of that */

static const Param idw_params[] = {
    [POWER] = {.name = "power",
               .help = "A measurement's weight is 1 over its distance to this power.",
               .type = PARAM_REAL,
               .default_value.number = 2,
               .min = 0.1,
               .max = 16},
};

typedef struct {
    Sites sites;
    double power;
} Idw;

typedef struct {
    double weight, sum;
} Blend;

/* Adds some sites, whose squared distances it overwrites. One at the place itself outweighs all else. */
VECTOR_CLONES static void blend_in(Blend *blend, double power, size_t count, double *squared,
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
        double share = repeats[i] / (squared[i] + NEXT_TO_NOTHING);
        weight += share;
        sum += share * y[i];
    }
    blend->weight += weight;
    blend->sum += sum;
}

static double weighted_mean(const void *state, const double *place, const Exclusion *without)
{
    const Idw *idw = state;
    const Sites *sites = &idw->sites;
    Blend blend = {0};
    if (sites->count > MAX_GLOBAL_SITES) {
        Neighbours nearest;
        double repeats[NEIGHBOURS], y[NEIGHBOURS];
        sites_nearest(sites, place, NEIGHBOURS, without, &nearest);
        for (size_t i = 0; i < nearest.count; i++) {
            repeats[i] = sites->repeats[nearest.site[i]];
            y[i] = sites->y[nearest.site[i]];
        }
        blend_in(&blend, idw->power, nearest.count, nearest.squared_distance, repeats, y);
        return blend.sum / blend.weight;
    }
    for (size_t first = 0; first < sites->count; first += BLOCK) {
        size_t count = sites->count - first < BLOCK ? sites->count - first : BLOCK;
        double squared[BLOCK];
        sites_squared_distances(sites, place, first, count, squared);
        for (size_t i = 0; without && i < count; i++)
            squared[i] = without->group_of[first + i] == without->group ? INFINITY : squared[i];
        blend_in(&blend, idw->power, count, squared, sites->repeats + first, sites->y + first);
    }
    return blend.sum / blend.weight;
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
    Origins origins;
    if (!sites_gather(&idw->sites, &origins, fit->samples, MAX_GLOBAL_SITES, fit->arena, &scratch, fault))
        return false;

    notes_number(fit->notes, "neighbours", (double)sites_weighed(idw->sites.count));
    return sites_hold_out(weighted_mean, idw, &idw->sites, &origins, fit, fault);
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
    const Sites *sites = &((const Idw *)state)->sites;
    return sites_search_seconds(sites->count, sites->inputs, sites_weighed(sites->count));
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
