/* The two methods that average the measurements around a point.
 *
 * knn takes the mean of the k nearest rows. Where the k-th is one of several repeats, their mean stands for
 * it, so the order of a file's rows does not choose among them.
 *
 * idw takes the mean of all rows with weights 1 / dᵖ. A measured point returns the mean of its repeats. */
#include "base/vector.h"
#include "estimators/classic/sites.h"

enum {
    MAX_GLOBAL_SITES = 10000, /* past this, idw weighs only its neighbours */
    NEIGHBOURS = 64,
    BLOCK = 512, /* sites: few enough for the cache, and enough to be worth a thread */
};

static const double AT_THE_SITE = 1e-18; /* a squared distance */
static const double TINY = 1e-200;       /* far below any power of that */

static const Param knn_params[] = {
    {.name = "k",
     .help = "How many of the nearest rows are averaged.",
     .type = PARAM_INTEGER,
     .default_value.number = 3,
     .min = 1,
     .max = MAX_NEIGHBOURS},
};

static const Param idw_params[] = {
    {.name = "power",
     .help = "A measurement's weight is 1 over its distance to this power.",
     .type = PARAM_REAL,
     .default_value.number = 2,
     .min = 0.1,
     .max = 16},
};

typedef struct {
    DataSites sites;
    size_t k;     /* of knn, else 0 */
    double power; /* of idw */
} LocalMean;

static double mean_of_nearest(const LocalMean *knn, const double *point, const ExcludedGroup *without)
{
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

static double weighted_mean(const LocalMean *idw, const double *point, const ExcludedGroup *without)
{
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

static double mean_at(const LocalMean *state, const double *point, const ExcludedGroup *without)
{
    return state->k > 0 ? mean_of_nearest(state, point, without) : weighted_mean(state, point, without);
}

static size_t sites_weighed(size_t sites)
{
    return sites > MAX_GLOBAL_SITES ? NEIGHBOURS : sites;
}

typedef struct {
    const LocalMean *state;
    SiteMembership membership;
    const Context *context;
    double *value; /* [site] */
} HoldOutJob;

static bool hold_out_block(void *argument, size_t block, Fault *fault)
{
    (void)fault;
    const HoldOutJob *job = argument;
    const KdTree *tree = &job->state->sites.tree;
    size_t first = block * BLOCK, site = first;
    for (; site < tree->count && site < first + BLOCK; site++) {
        double point[MAX_INPUTS];
        kdtree_point(tree, site, point);
        ExcludedGroup own_group = {job->membership.group_of, job->membership.group_of[site]};
        job->value[site] = mean_at(job->state, point, &own_group);
    }
    context_advance(job->context, (double)(site - first) / (double)tree->count);
    return true;
}

static bool gather_and_hold_out(LocalMean *state, size_t max_rows, const Fit *fit, Fault *fault)
{
    SCRATCH(scratch);
    HoldOutJob job = {.state = state, .context = fit->context};
    if (!sites_gather(&state->sites, &job.membership, fit->samples, max_rows, fit->arena, &scratch, fault))
        return false;
    if (!fit->held_out) {
        context_advance(fit->context, 1);
        return true;
    }
    job.value = ARENA_UNSET(&scratch, double, state->sites.tree.count);
    if (!job.value)
        return fault_no_memory(fault);
    if (!parallel_for(fit->context, (state->sites.tree.count - 1) / BLOCK + 1, hold_out_block, &job, fault))
        return false;
    for (size_t row = 0; row < fit->samples->points.rows; row++)
        fit->held_out->mean[row] = job.value[job.membership.site_of[row]];
    return true;
}

static bool predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch)
{
    (void)margin, (void)scratch;
    for (size_t row = 0; row < at->rows; row++) {
        double point[MAX_INPUTS];
        sites_point_of(at, row, point);
        mean[row] = mean_at(state, point, NULL);
    }
    return true;
}

static double predict_seconds(const void *state, bool margin)
{
    (void)margin;
    const LocalMean *mean = state;
    const KdTree *tree = &mean->sites.tree;
    return sites_search_seconds(tree->count, tree->inputs,
                                mean->k > 0 ? mean->k : sites_weighed(tree->count));
}

static Cost knn_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    return sites_cost(rows, groups, inputs, (size_t)params->at[0].number);
}

static bool knn_fit(void *state, const Fit *fit, Fault *fault)
{
    LocalMean *knn = state;
    knn->k = (size_t)fit->params->at[0].number;
    if (knn->k >= fit->samples->points.rows)
        notes_warn(fit->notes, "k is %zu and there are %zu rows, so every prediction is their mean. Lower k.",
                   knn->k, fit->samples->points.rows);
    return gather_and_hold_out(knn, KDTREE_MAX_POINTS, fit, fault);
}

static void knn_archive(void *state, size_t inputs, Archive *archive)
{
    LocalMean *knn = state;
    archive_count(archive, &knn->k, 1, MAX_NEIGHBOURS);
    sites_archive(&knn->sites, inputs, archive);
}

const Method knn_method = {
    .name = "knn",
    .help = "The mean of the nearest measurements.",
    .version = 1,
    .params = knn_params,
    .param_count = COUNT_OF(knn_params),
    .state_size = sizeof(LocalMean),
    .holds_out = true,
    .check = sites_check,
    .cost = knn_cost,
    .fit = knn_fit,
    .predict = predict,
    .predict_seconds = predict_seconds,
    .archive = knn_archive,
};

static Cost idw_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    (void)params;
    return sites_cost(rows, groups, inputs, sites_weighed(groups));
}

static bool idw_fit(void *state, const Fit *fit, Fault *fault)
{
    LocalMean *idw = state;
    idw->power = fit->params->at[0].number;
    bool fitted = gather_and_hold_out(idw, MAX_GLOBAL_SITES, fit, fault);
    notes_number(fit->notes, "neighbours", (double)sites_weighed(idw->sites.tree.count));
    return fitted;
}

static void idw_archive(void *state, size_t inputs, Archive *archive)
{
    LocalMean *idw = state;
    ARCHIVE_VALUE(archive, idw->power);
    sites_archive(&idw->sites, inputs, archive);
}

const Method idw_method = {
    .name = "idw",
    .help = "The mean of the measurements, weighted by inverse distance.",
    .version = 1,
    .params = idw_params,
    .param_count = COUNT_OF(idw_params),
    .state_size = sizeof(LocalMean),
    .holds_out = true,
    .check = sites_check,
    .cost = idw_cost,
    .fit = idw_fit,
    .predict = predict,
    .predict_seconds = predict_seconds,
    .archive = idw_archive,
};
