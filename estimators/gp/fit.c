/* Fits a mixture: pools the rows into sites, sets outliers aside, tunes each kind of surface, weighs them by
 * their leave-one-out errors, and widens the intervals until they cover those errors. */
#include "base/random.h"
#include "estimators/gp/outliers.h"
#include "estimators/gp/study.h"

#include <math.h>
#include <string.h>

enum { PATCH_SITES = 400, MAX_RETRIED_SITES = 150, RETRIAL_FOLDS = 5, TELLING_LOADS = 4, STAGES = 4 };

static const double MIN_IMPORTANCE = 1e-3; /* an input that the sample hardly varied still gets cut */
static const double CLEAR_EVIDENCE = 3;    /* in log probability */
static const double SAME_LOAD = 0.03;      /* of the measured range */

/* Sets the sites' values, with `guide` to say how the target changes within a site. */
static bool average_rows(Study *study, const Mixture *guide, Fault *fault)
{
    SCRATCH(scratch);
    const Samples *samples = study->fit->samples;
    const Frame *frame = &study->frame;
    const Features *sites = &study->pool.sites.features;
    double *at_sites = mixture_values(guide, &study->pool.centres, study->fit->context, &scratch, fault);
    double *at_rows = mixture_values(guide, &samples->points, study->fit->context, &scratch, fault);
    if (!at_sites || !at_rows)
        return false;
    for (size_t site = 0; site < sites->places; site++)
        at_sites[site] =
            (at_sites[site] - frame->offset) / frame->scale - feature_column(sites, FEATURE_MEAN)[site];
    for (size_t row = 0; row < samples->points.rows; row++)
        at_rows[row] = (samples->y[row] - at_rows[row]) / frame->scale;
    return pool_average(&study->pool, at_sites, at_rows) || fault_no_memory(fault);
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
    *drawn = (Samples){all->points, y, all->is_fuel, group, count};
    drawn->points.rows = count;
    for (size_t input = 0; input < all->points.inputs; input++) {
        double *x = ARENA_UNSET(arena, double, count), *unit = ARENA_UNSET(arena, double, count);
        if (arena->failed)
            return false;
        for (size_t i = 0; i < count; i++) {
            x[i] = all->points.x[input][row_of[i]];
            unit[i] = all->points.unit[input][row_of[i]];
        }
        drawn->points.x[input] = x;
        drawn->points.unit[input] = unit;
    }
    return true;
}

/* Fits a sample of the points exactly, to learn how the target changes within cells and how to cut them. */
static bool fit_guide(const Fit *fit, Mixture *guide, double *importance, Arena *arena, Fault *fault)
{
    Samples drawn;
    size_t inputs = fit->samples->points.inputs;
    if (!draw_groups(&drawn, fit->samples, pool_capacity(inputs), fit->context->seed, arena))
        return fault_no_memory(fault);
    Context quiet = context_part(fit->context, 1, 0);
    if (!mixture_fit(guide, 1, &(Fit){.samples = &drawn, .context = &quiet, .arena = arena}, fault))
        return false;
    for (size_t input = 0; input < inputs; input++) {
        const double *axis = embedded_axis(&guide->expert[0].sites, 0, input);
        double min = INFINITY, max = -INFINITY;
        for (size_t site = 0; site < guide->sites.places; site++) {
            min = fmin(min, axis[site]);
            max = fmax(max, axis[site]);
        }
        importance[input] = fmax(max - min, MIN_IMPORTANCE);
    }
    return true;
}

static bool make_sites(Study *study, bool is_freeform, Fault *fault)
{
    SCRATCH(scratch);
    const Samples *samples = study->fit->samples;
    if (!frame_fit(&study->frame, samples, is_freeform))
        return fault_no_memory(fault);
    Mixture guide = {.frame = study->frame}; /* without experts, it predicts the prior mean */
    double importance[MAX_INPUTS];
    if (study->in_cells && !fit_guide(study->fit, &guide, importance, &scratch, fault))
        return false;
    const Points *centres = &study->pool.centres;
    if (!pool_init(&study->pool, &study->frame, samples, importance, study->scratch) ||
        !partition_points(&study->patches, centres, NULL, PATCH_SITES, centres->rows, study->scratch))
        return fault_no_memory(fault);
    return average_rows(study, &guide, fault);
}

static bool add_tuner(Study *study, size_t kind, Fault *fault)
{
    study->tuner[kind] = tuner_new(kind, &study->frame, &study->pool.sites, &study->patches, study->scratch);
    return study->tuner[kind] || fault_no_memory(fault);
}

/* Noise explains anything, so it is held back until the surface has explained what it can. */
static bool tune_first_kind(Tuner *tuner, bool (*tune)(Tuner *, const Context *, Fault *),
                            const Context *context, Fault *fault)
{
    knobs_limit_noise(&tuner->knobs, &tuner->knobs.kernel);
    return tune(tuner, context, fault) &&
           (!knobs_free_noise(&tuner->knobs) || tuner_run(tuner, context, fault));
}

/* The first kind of surface decides what is set aside. */
static bool scout(Study *study, Fault *fault)
{
    Sites *sites = &study->pool.sites;
    const Tuner *earlier = study->tuner[0];
    memset(sites->aside, 0, sites->features.places * sizeof *sites->aside);
    if (!add_tuner(study, 0, fault))
        return false;
    Tuner *tuner = study->tuner[0];
    if (earlier)
        knobs_turn(&tuner->knobs, earlier->knobs.setting);
    if (!tune_first_kind(tuner, outliers_tune, study->fit->context, fault))
        return false;
    for (const Patch *patch = tuner->patch; patch < tuner->patch + tuner->patches; patch++)
        for (size_t i = 0; i < patch->sites.features.places; i++)
            sites->aside[patch->members[i]] = patch->sites.aside[i];
    return true;
}

/* The mean of a cell's rows is not the value at its centre. A fit to all cells tells the difference
 * better than the guide did. */
static bool refine_cells(Study *study, Fault *fault)
{
    SCRATCH(scratch);
    Mixture guide;
    Solution solution = {.mixture = &guide};
    return study_solve(study, 1, &solution, &scratch, fault) && average_rows(study, &guide, fault) &&
           scout(study, fault);
}

static bool tune_further_kind(void *argument, size_t index, Fault *fault)
{
    Study *study = argument;
    knobs_limit_noise(&study->tuner[1 + index]->knobs, &study->tuner[0]->knobs.kernel);
    return tuner_run(study->tuner[1 + index], study->fit->context, fault);
}

static bool tune_further_kinds(Study *study, size_t kinds, Fault *fault)
{
    for (size_t kind = 1; kind < kinds; kind++)
        if (!add_tuner(study, kind, fault))
            return false;
    return parallel_for(study->fit->context, kinds - 1, tune_further_kind, study, fault);
}

/* A quadratic passes through any three loads, so they cannot show that BSFC has no pole. */
static bool has_telling_loads(const Study *study)
{
    if (!study->frame.is_fuel)
        return true;
    const Points *sites = &study->pool.centres;
    const double *load = sites->unit[sites->load_input];
    double seen[TELLING_LOADS];
    size_t count = 0;
    for (size_t site = 0; site < sites->rows && count < TELLING_LOADS; site++) {
        bool is_new = true;
        for (size_t i = 0; i < count; i++)
            is_new &= fabs(load[site] - seen[i]) > SAME_LOAD;
        if (is_new)
            seen[count++] = load[site];
    }
    return count == TELLING_LOADS;
}

/* Not all data are like a bench's. A study that assumes nothing of engines takes over, with its one kind of
 * surface, if it explains them clearly better than each of the usual kinds. */
static bool challenge(Study *study, size_t *kinds, Fault *fault)
{
    Study rival = {.fit = study->fit, .scratch = study->scratch};
    if (!make_sites(&rival, true, fault) || !scout(&rival, fault))
        return false;
    bool wins = true;
    for (size_t kind = 0; kind < *kinds; kind++)
        wins &= rival.tuner[0]->loss + CLEAR_EVIDENCE < study->tuner[kind]->loss;
    if (wins) {
        *study = rival;
        *kinds = 1;
    }
    return true;
}

typedef struct {
    const Study *study;
    size_t kinds;
    Verdict *verdict;
} Retrial;

/* Tunes afresh without a fold's sites, and then leaves out each of them in turn. */
static bool retry_fold(void *argument, size_t fold, Fault *fault)
{
    SCRATCH(scratch);
    const Retrial *retrial = argument;
    Study study = *retrial->study;
    size_t sites = study.pool.sites.features.places;
    bool *outlier = study.pool.sites.aside, unseen[MAX_RETRIED_SITES];
    for (size_t site = 0; site < sites; site++)
        unseen[site] = outlier[site] || site % RETRIAL_FOLDS == fold;
    study.scratch = &scratch;
    study.pool.sites.aside = unseen;
    if (!add_tuner(&study, 0, fault) ||
        !tune_first_kind(study.tuner[0], tuner_run, study.fit->context, fault) ||
        !tune_further_kinds(&study, retrial->kinds, fault))
        return false;

    Mixture mixture;
    Solution solution = {.mixture = &mixture};
    study.pool.sites.aside = outlier;
    if (!study_solve(&study, retrial->kinds, &solution, &scratch, fault))
        return false;
    for (size_t site = fold; site < sites; site += RETRIAL_FOLDS)
        retrial->verdict[site].error = solution.verdict[site].error;
    return true;
}

/* Among few sites each one sways the tuning, so that closed-form errors would flatter the model. */
static bool hold_out(const Study *study, size_t kinds, Solution *solution, Fault *fault)
{
    Retrial retrial = {study, kinds, solution->verdict};
    if (solution->mixture->sites.places <= MAX_RETRIED_SITES &&
        !parallel_for(study->fit->context, RETRIAL_FOLDS, retry_fold, &retrial, fault))
        return false;
    return study_hold_out(study, solution, study->fit->held_out, fault);
}

static void report(const Study *study, const Solution *solution)
{
    Notes *notes = study->fit->notes;
    const Mixture *mixture = solution->mixture;
    size_t sites = mixture->sites.places;
    notes_text(notes, "model", "%s on %s", mixture->experts > 1 ? "Gaussian processes" : "a Gaussian process",
               mixture->frame.is_fuel ? "fuel per revolution" : "the target");
    for (size_t e = 0; e < mixture->experts; e++)
        notes_number(notes, surface_share_name(solution->kind[e], &mixture->frame), mixture->expert[e].share);
    notes_number(notes, "sites", sites);
    if (study->in_cells)
        notes_text(notes, "approximation", "all %zu rows count, averaged in %zu cells of neighbours",
                   study->fit->samples->points.rows, sites);
    notes_number(notes, "interval_deviations", mixture->widening);
}

bool mixture_fit(Mixture *mixture, size_t kinds, const Fit *fit, Fault *fault)
{
    SCRATCH(scratch);
    Study study = {fit, &scratch,
                   .in_cells = fit->samples->groups > pool_capacity(fit->samples->points.inputs)};
    if (!make_sites(&study, false, fault))
        return false;
    context_advance(fit->context, 1.0 / STAGES);

    if (!scout(&study, fault) || (study.in_cells && !refine_cells(&study, fault)))
        return false;
    context_advance(fit->context, 1.0 / STAGES);

    if (!tune_further_kinds(&study, kinds, fault))
        return false;
    if (kinds > 1 && !study.in_cells && has_telling_loads(&study) && !challenge(&study, &kinds, fault))
        return false;
    context_advance(fit->context, 1.0 / STAGES);

    Solution solution = {.mixture = mixture};
    if (!study_solve(&study, kinds, &solution, fit->arena, fault) ||
        !study_calibrate(&study, &solution, fault))
        return false;
    context_advance(fit->context, 1.0 / STAGES);
    report(&study, &solution);
    return !fit->held_out || hold_out(&study, kinds, &solution, fault);
}
