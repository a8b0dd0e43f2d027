/* The methods `gp` and `auto`. A fit pools the rows into sites, excludes outliers, tunes each kernel, weighs
 * them by their leave-one-out errors, and widens the intervals until they cover those errors. */
#include "base/random.h"
#include "estimators/gp/ensemble.h"
#include "estimators/gp/weighing.h"

#include <math.h>
#include <string.h>

enum {
    PATCH_SITES = 400,      /* tuning gains little from larger patches, at a cubic cost */
    MAX_NESTED_SITES = 150, /* among more, one site hardly sways the tuning */
    NESTED_FOLDS = 5,
    STAGES = 4,
};

static const double MIN_IMPORTANCE = 1e-3; /* an input that the sample hardly varied still gets cut */
static const double CLEAR_EVIDENCE = 3;    /* in log probability: odds of 20 to 1 */

/* With this many sites, their errors and the normal distribution have an equal say in the intervals. */
static const double TELLING_SITES = 30;
static const double FADING = 0.7; /* the power of the sites by which a prior's `optimism` was seen to fade */

typedef struct {
    const Fit *fit;
    const Prior *prior;
    size_t kernels; /* the first so many of the prior's */
    Arena *scratch;
    bool in_cells; /* a site holds more than repeats */
    Pooling pooling;
    Partition patches;
    Tuner *tuner[MAX_KERNELS];
    /* Set by `solve`. */
    Ensemble *ensemble;
    size_t kernel[MAX_KERNELS]; /* [member] */
    LooResidual *residual;      /* [site]: the ensemble's error, and the first member's variance */
} FitState;

static bool ensemble_fit(Ensemble *ensemble, size_t kernels, const Fit *fit, Fault *fault);

static void choose_members(FitState *state, size_t kernels)
{
    Ensemble *ensemble = state->ensemble;
    Shares shares = weigh_kernels(state->tuner, kernels);
    for (size_t kernel = 0; kernel < kernels; kernel++) {
        if (shares.of[kernel] == 0)
            continue;
        state->kernel[ensemble->members] = kernel;
        ensemble->member[ensemble->members++] =
            (EnsembleMember){state->tuner[kernel]->hyperparameters.kernel, .share = shares.of[kernel]};
    }
}

static bool condition_member(FitState *state, size_t e, Arena *arena, Fault *fault)
{
    SCRATCH(scratch);
    Ensemble *ensemble = state->ensemble;
    EnsembleMember *member = &ensemble->member[e];
    Process process;
    member->weight = ARENA_NEW(arena, double, ensemble->sites.stride);
    if (!process_init(&process, &member->kernel, &state->pooling.sites, e == 0 ? arena : &scratch,
                      &scratch) ||
        !member->weight)
        return fault_no_memory(fault);
    if (!isfinite(process_solve(&process, &member->kernel)))
        return fault_set(fault, FAULT_UNUSABLE,
                         "The values span too wide a range for a Gaussian process. Check their units, or use "
                         "the method rf.");
    for (size_t site = 0; site < ensemble->sites.rows; site++) {
        LooResidual residual = process_residual(&process, site);
        member->weight[site] = process.weight[site];
        state->residual[site].error += member->share * residual.error;
        if (e == 0)
            state->residual[site].variance = residual.variance;
    }
    if (e == 0)
        ensemble->whitener = process.matrix;
    return ensemble_prepare(ensemble, member, arena) || fault_no_memory(fault);
}

static bool solve(FitState *state, size_t kernels, Ensemble *ensemble, Arena *arena, Fault *fault)
{
    const Pooling *pooling = &state->pooling;
    state->ensemble = ensemble;
    *ensemble = (Ensemble){.basis = state->prior->basis, .scatter = pooling->scatter};
    state->residual = ARENA_NEW(state->scratch, LooResidual, pooling->centres.rows);
    if (!state->residual || !features_at(&ensemble->sites, &ensemble->basis, &pooling->centres, arena))
        return fault_no_memory(fault);
    choose_members(state, kernels);
    for (size_t e = 0; e < ensemble->members; e++)
        if (!context_proceed(state->fit->context, fault) || !condition_member(state, e, arena, fault))
            return false;
    return true;
}

static bool calibrate(const FitState *state, Fault *fault)
{
    size_t used = 0, sites = state->ensemble->sites.rows;
    double *deviations = ARENA_UNSET(state->scratch, double, sites);
    if (!deviations)
        return fault_no_memory(fault);
    for (size_t site = 0; site < sites; site++)
        if (!state->pooling.sites.excluded[site])
            deviations[used++] = fabs(state->residual[site].error) / sqrt(state->residual[site].variance);
    double trust = used / (used + TELLING_SITES);
    double covering = trust * quantile(deviations, used, 0.95) + (1 - trust) * NORMAL_95;
    if (state->prior->may_be_computed)
        covering = fmax(covering, NORMAL_95);
    state->ensemble->scatter = fmax(state->ensemble->scatter, pow(state->prior->min_noise, 2));
    state->ensemble->widening = covering * (1 + state->prior->optimism / pow(used, FADING));
    return true;
}

/* A row's prediction is that for its site's centre by the other sites, plus the way from there to the row. */
static bool report_residuals(const FitState *state, HeldOut *out, Fault *fault)
{
    SCRATCH(scratch);
    const Samples *samples = state->fit->samples;
    const Ensemble *ensemble = state->ensemble;
    const Pooling *pooling = &state->pooling;
    const double *at_sites =
        ensemble_values(ensemble, &pooling->centres, state->fit->context, &scratch, fault);
    const double *at_rows = ensemble_values(ensemble, &samples->points, state->fit->context, &scratch, fault);
    if (!at_sites || !at_rows)
        return false;
    const double *prior = feature_column(&ensemble->sites, FEATURE_MEAN);
    const double *magnitude = feature_column(&ensemble->sites, FEATURE_MAGNITUDE);
    const Basis *basis = &ensemble->basis;
    for (size_t row = 0; row < samples->points.rows; row++) {
        size_t site = pooling->site_of[row];
        LooResidual residual = state->residual[site];
        double centre = prior[site] + pooling->sites.value[site] - residual.error;
        double variance = fmax(residual.variance - pooling->sites.scatter[site], 0);
        out->mean[row] = basis->offset + basis->scale * centre + (at_rows[row] - at_sites[site]);
        out->margin[row] = ensemble_margin(ensemble, variance, magnitude[site]);
        double error = (samples->y[row] - out->mean[row]) / basis->scale;
        out->outlier[row] = (pooling->sites.excluded[site] || pooling->outvoted[row]) &&
                            outlier_score(error, 0, magnitude[site]) > 1;
    }
    return true;
}

/* Sets the sites' values, with `pilot` to say how the target changes within a site. */
static bool average_rows(FitState *state, const Ensemble *pilot, Fault *fault)
{
    SCRATCH(scratch);
    const Samples *samples = state->fit->samples;
    const Basis *basis = &state->prior->basis;
    const FeatureMatrix *sites = &state->pooling.sites.features;
    double *at_sites = ensemble_values(pilot, &state->pooling.centres, state->fit->context, &scratch, fault);
    double *at_rows = ensemble_values(pilot, &samples->points, state->fit->context, &scratch, fault);
    if (!at_sites || !at_rows)
        return false;
    for (size_t site = 0; site < sites->rows; site++)
        at_sites[site] =
            (at_sites[site] - basis->offset) / basis->scale - feature_column(sites, FEATURE_MEAN)[site];
    for (size_t row = 0; row < samples->points.rows; row++)
        at_rows[row] = (samples->y[row] - at_rows[row]) / basis->scale;
    return pooling_average(&state->pooling, at_sites, at_rows) || fault_no_memory(fault);
}

/* The first row of each of `count` groups, drawn at random. */
static bool draw_groups(Samples *drawn, const Samples *all, size_t count, uint64_t seed, Arena *arena)
{
    size_t *row_of = ARENA_UNSET(arena, size_t, all->groups), *group = ARENA_UNSET(arena, size_t, count);
    double *y = ARENA_UNSET(arena, double, count);
    if (arena->failed)
        return false;
    for (size_t row = all->points.rows; row-- > 0;)
        row_of[all->group[row]] = row;
    Random random = random_stream(seed, 0);
    random_shuffle(&random, row_of, all->groups);
    for (size_t i = 0; i < count; i++) {
        y[i] = all->y[row_of[i]];
        group[i] = i;
    }
    *drawn = *all;
    drawn->y = y;
    drawn->group = group;
    drawn->groups = drawn->points.rows = count;
    for (size_t column = 0; column < points_columns(&all->points); column++) {
        const double **values = points_column(&drawn->points, column);
        double *some = ARENA_UNSET(arena, double, count);
        for (size_t i = 0; some && i < count; i++)
            some[i] = (*values)[row_of[i]];
        *values = some;
    }
    return !arena->failed;
}

/* Fits a sample of the points exactly, to learn how the target changes within cells and how to cut them. */
static bool fit_pilot(const Fit *fit, Ensemble *pilot, double *importance, Arena *arena, Fault *fault)
{
    Samples drawn;
    size_t inputs = fit->samples->points.inputs;
    if (!draw_groups(&drawn, fit->samples, pooling_capacity(inputs), fit->context->seed, arena))
        return fault_no_memory(fault);
    Context quiet = context_part(fit->context, 1, 0);
    if (!ensemble_fit(pilot, 1,
                      &(Fit){.samples = &drawn, .prior = fit->prior, .context = &quiet, .arena = arena},
                      fault))
        return false;
    for (size_t input = 0; input < inputs; input++) {
        Range axis = range_of(embedded_axis(&pilot->member[0].sites, 0, input), pilot->sites.rows);
        importance[input] = fmax(axis.max - axis.min, MIN_IMPORTANCE);
    }
    return true;
}

static bool make_sites(FitState *state, Fault *fault)
{
    SCRATCH(scratch);
    const Samples *samples = state->fit->samples;
    Ensemble pilot = {.basis = state->prior->basis}; /* without members, it predicts the prior mean */
    double importance[MAX_INPUTS];
    if (state->in_cells && !fit_pilot(state->fit, &pilot, importance, &scratch, fault))
        return false;
    const Points *centres = &state->pooling.centres;
    if (!pooling_init(&state->pooling, &state->prior->basis, samples, importance, state->scratch) ||
        !partition_points(&state->patches, centres, NULL, PATCH_SITES, centres->rows, state->scratch))
        return fault_no_memory(fault);
    return average_rows(state, &pilot, fault);
}

static bool add_tuner(FitState *state, size_t kernel, Fault *fault)
{
    state->tuner[kernel] =
        tuner_new(state->prior, kernel, &state->pooling.sites, &state->patches, state->scratch);
    return state->tuner[kernel] || fault_no_memory(fault);
}

/* The first kernel decides what is excluded. */
static bool tune_robustly(FitState *state, Fault *fault)
{
    Observations *sites = &state->pooling.sites;
    const Tuner *earlier = state->tuner[0];
    memset(sites->excluded, 0, sites->features.rows * sizeof *sites->excluded);
    if (!add_tuner(state, 0, fault))
        return false;
    Tuner *tuner = state->tuner[0];
    if (earlier)
        hyperparameters_set(&tuner->hyperparameters, earlier->hyperparameters.score);
    if (!tuner_run_first(tuner, true, state->fit->context, fault))
        return false;
    for (const Patch *patch = tuner->patch; patch < tuner->patch + tuner->patches; patch++)
        for (size_t i = 0; i < patch->sites.features.rows; i++)
            sites->excluded[patch->members[i]] = patch->sites.excluded[i];
    return true;
}

/* The mean of a cell's rows is not the value at its centre. A fit to all cells tells the difference
 * better than the pilot did. */
static bool refine_cells(FitState *state, Fault *fault)
{
    SCRATCH(scratch);
    Ensemble pilot;
    FitState first = *state;
    return solve(&first, 1, &pilot, &scratch, fault) && average_rows(state, &pilot, fault) &&
           tune_robustly(state, fault);
}

static bool tune_further_kernel(void *argument, size_t index, Fault *fault)
{
    FitState *state = argument;
    return tuner_run_after(state->tuner[1 + index], state->tuner[0], state->fit->context, fault);
}

static bool tune_further_kernels(FitState *state, Fault *fault)
{
    for (size_t kernel = 1; kernel < state->kernels; kernel++)
        if (!add_tuner(state, kernel, fault))
            return false;
    return parallel_for(state->fit->context, state->kernels - 1, tune_further_kernel, state, fault);
}

static bool try_alternative(FitState *state, Fault *fault)
{
    FitState other = {state->fit, state->prior->alternative, 1, .scratch = state->scratch};
    if (!make_sites(&other, fault) || !tune_robustly(&other, fault))
        return false;
    for (size_t kernel = 0; kernel < state->kernels; kernel++)
        if (!(other.tuner[0]->loss + CLEAR_EVIDENCE < state->tuner[kernel]->loss))
            return true;
    *state = other;
    return true;
}

/* Tunes afresh without a fold's sites, and then leaves out each of them in turn. */
static bool validate_fold(void *argument, size_t fold, Fault *fault)
{
    SCRATCH(scratch);
    const FitState *whole = argument;
    FitState state = *whole;
    size_t sites = state.pooling.sites.features.rows;
    bool *outlier = state.pooling.sites.excluded, unseen[MAX_NESTED_SITES];
    for (size_t site = 0; site < sites; site++)
        unseen[site] = outlier[site] || site % NESTED_FOLDS == fold;
    state.scratch = &scratch;
    state.pooling.sites.excluded = unseen;
    if (!add_tuner(&state, 0, fault) || !tuner_run_first(state.tuner[0], false, state.fit->context, fault) ||
        !tune_further_kernels(&state, fault))
        return false;

    Ensemble ensemble;
    state.pooling.sites.excluded = outlier;
    if (!solve(&state, state.kernels, &ensemble, &scratch, fault))
        return false;
    for (size_t site = fold; site < sites; site += NESTED_FOLDS)
        whole->residual[site].error = state.residual[site].error;
    return true;
}

static void report(const FitState *state)
{
    Notes *notes = state->fit->notes;
    const Ensemble *ensemble = state->ensemble;
    size_t sites = ensemble->sites.rows;
    notes_text(notes, "model", "%s on %s",
               ensemble->members > 1 ? "Gaussian processes" : "a Gaussian process", state->prior->subject);
    for (size_t e = 0; e < ensemble->members; e++)
        notes_number(notes, state->prior->kernel[state->kernel[e]].share_name, ensemble->member[e].share);
    notes_number(notes, "sites", sites);
    if (state->in_cells)
        notes_text(notes, "approximation", "all %zu rows count, averaged in %zu cells of neighbours",
                   state->fit->samples->points.rows, sites);
    notes_number(notes, "interval_deviations", ensemble->widening);
}

static bool ensemble_fit(Ensemble *ensemble, size_t kernels, const Fit *fit, Fault *fault)
{
    SCRATCH(scratch);
    FitState state = {fit, fit->prior, kernels, &scratch,
                      .in_cells = fit->samples->groups > pooling_capacity(fit->samples->points.inputs)};
    if (!make_sites(&state, fault))
        return false;
    context_advance(fit->context, 1.0 / STAGES);

    if (!tune_robustly(&state, fault) || (state.in_cells && !refine_cells(&state, fault)))
        return false;
    context_advance(fit->context, 1.0 / STAGES);

    if (!tune_further_kernels(&state, fault))
        return false;
    if (kernels > 1 && !state.in_cells && fit->prior->alternative && !try_alternative(&state, fault))
        return false;
    context_advance(fit->context, 1.0 / STAGES);

    if (!solve(&state, state.kernels, ensemble, fit->arena, fault) || !calibrate(&state, fault))
        return false;
    context_advance(fit->context, 1.0 / STAGES);
    report(&state);
    for (size_t kernel = 0; fit->evidence && kernel < state.kernels; kernel++)
        *fit->evidence = fmax(kernel ? *fit->evidence : -INFINITY, -state.tuner[kernel]->loss);
    /* Among few sites each one sways the tuning, so that closed-form errors would flatter the model. */
    bool nests = fit->held_out && ensemble->sites.rows <= MAX_NESTED_SITES;
    return parallel_for(fit->context, nests ? NESTED_FOLDS : 0, validate_fold, &state, fault) &&
           (!fit->held_out || report_residuals(&state, fit->held_out, fault));
}

/* Rough times on one core: a multiplication in BLAS, and one component's covariance of two points. */
static const double PRODUCT_SECONDS = 5e-11;

static double pair_seconds(size_t inputs)
{
    return 1e-9 + 2e-10 * inputs;
}

static Cost cost_of(size_t kernels, size_t rows, size_t groups, size_t inputs)
{
    const double evaluations = 40, patch_sites = fmin(groups, 300);
    double sites = fmin(groups, pooling_capacity(inputs)),
           passes = kernels + (groups > sites ? 2 : kernels > 1);
    double tuning =
        evaluations * sites * patch_sites * (patch_sites * PRODUCT_SECONDS + 2 * pair_seconds(inputs));
    double solving = sites * sites * sites / 2 * PRODUCT_SECONDS + rows * sites * pair_seconds(inputs);
    /* A tuner holds each site's covariances, features and embeddings, and three Hessians. */
    const double scores = 7.0 * inputs, tuners = passes * (1 + (groups <= MAX_NESTED_SITES));
    double tuner = sites * (2 * patch_sites + 30 + 12.0 * inputs) + 3 * scores * scores;
    double numbers = fmin(kernels, 2) * sites * sites + tuners * tuner;
    return (Cost){.bytes = 1e6 + sizeof(double) * numbers + rows * (64 + 16.0 * inputs),
                  .seconds = passes * (tuning + solving)};
}

static double predict_seconds(const void *state, bool margin)
{
    const Ensemble *ensemble = state;
    double sites = ensemble->sites.rows, components = 0;
    for (size_t e = 0; e < ensemble->members; e++)
        components += ensemble->member[e].kernel.count;
    return sites *
           (components * pair_seconds(ensemble->basis.inputs) + (margin ? sites / 2 * PRODUCT_SECONDS : 0));
}

static Cost gp_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    (void)params;
    return cost_of(1, rows, groups, inputs);
}

static Cost auto_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    (void)params;
    return cost_of(MAX_KERNELS, rows, groups, inputs);
}

static bool gp_fit(void *state, const Fit *fit, Fault *fault)
{
    return ensemble_fit(state, 1, fit, fault);
}

static bool auto_fit(void *state, const Fit *fit, Fault *fault)
{
    return ensemble_fit(state, fit->prior->kernels, fit, fault);
}

#define ENSEMBLE_METHOD                                                                                      \
    .version = 2, .needs_prior = true, .state_size = sizeof(Ensemble), .prefers_linear = true,               \
    .has_margin = true, .holds_out = true, .finds_outliers = true, .predict = ensemble_predict,              \
    .predict_seconds = predict_seconds, .archive = ensemble_archive, .covariance = ensemble_covariance

const Method gp_method = {
    .name = "gp",
    .help = "One Gaussian process. Nearly as accurate as auto, and faster.",
    .cost = gp_cost,
    .fit = gp_fit,
    ENSEMBLE_METHOD,
};

const Method auto_method = {
    .name = "auto",
    .help = "Several kinds of Gaussian process, weighted by their held-out errors. The most accurate.",
    .cost = auto_cost,
    .fit = auto_fit,
    ENSEMBLE_METHOD,
};
