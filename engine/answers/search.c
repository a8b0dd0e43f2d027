/* Differential evolution over the box that an entry's limits leave, scaled to the unit cube. */
#include "engine/answers/search.h"

#include "base/numeric.h"
#include "estimators/evolution.h"

#include <string.h>

/* The entries of a request share its samples, so that a single one is searched thoroughly. */
enum { SHARED_SAMPLES = 1 << 15, MIN_SAMPLES = 192, MAX_SAMPLES = 4096 };

/* A limit within this share of an input's range counts as hit: the search ends closer than that. */
static const double BOUND_PROBE = 5e-3;
/* Where a constraint's model has no data, the constraint fails by more than any known amount. */
static const double UNKNOWN_VIOLATION = 1e100;

typedef struct {
    const Optimization *problem;
    const Goal *goal;
    const Domain *domain;
    const Limits *limits;
    Box box;
    Candidate aim;
    QueryBuffer batch;
    Candidate *source[EVOLUTION_BATCH]; /* [row of the batch] */
} Search;

static size_t samples_per_entry(const Optimization *problem)
{
    return (size_t)clamp(SHARED_SAMPLES / (double)problem->entries, MIN_SAMPLES, MAX_SAMPLES);
}

double search_evaluations(const Optimization *problem, size_t entry)
{
    Box box = limits_box(&problem->limits[entry], model_domain(problem->model));
    return evolution_evaluations(box.free_count, samples_per_entry(problem));
}

/* Fills the batch with the candidates that violate nothing so far. */
static const Query *gather(Search *search, Candidate *candidates, size_t count)
{
    const Box *box = &search->box;
    size_t rows = 0;
    for (Candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        if (candidate->violation > 0)
            continue;
        for (size_t free = 0; free < box->free_count; free++) {
            Limit range = box->range[box->free_input[free]];
            double unit = candidate->unit[free];
            search->batch.column[box->free_input[free]][rows] =
                unit == 1 ? range.max : range.min + unit * (range.max - range.min);
        }
        search->source[rows++] = candidate;
    }
    search->batch.query.rows = rows;
    return &search->batch.query;
}

/* Tells the allowed candidates from the others, which costs no prediction of a value. */
static bool admit(Search *search, Candidate *candidates, size_t count, Fault *fault)
{
    for (size_t index = 0; index < count; index++) {
        candidates[index].violation = 0;
        candidates[index].score = INFINITY;
    }
    double beyond[EVOLUTION_BATCH], reachable[EVOLUTION_BATCH];
    const Query *batch = gather(search, candidates, count);
    const Predictions out = {.beyond = beyond, .reachable = reachable};
    if (!model_predict(search->problem->model, batch, &out, &(Context){0}, fault))
        return false;
    for (size_t row = 0; row < count; row++) {
        bool limited = !limits_admit(search->limits, search->domain, batch, row);
        if (limited || beyond[row] > 0 || reachable[row] == 0)
            candidates[row].violation = INFINITY;
        if (!limited && beyond[row] > 0)
            candidates[row].score = beyond[row];
    }
    return true;
}

static bool add_violations(Search *search, Candidate *candidates, size_t count, Fault *fault)
{
    const Optimization *problem = search->problem;
    double value[EVOLUTION_BATCH], inside[EVOLUTION_BATCH];
    const Query *batch = gather(search, candidates, count);
    for (size_t index = 0; index < problem->constraint_count; index++) {
        const Constraint *constraint = &problem->constraint[index];
        const Query same = query_rebind(batch, search->domain, model_domain(constraint->model));
        const Predictions out = {.value = value, .inside = inside};
        if (!model_predict(constraint->model, &same, &out, &(Context){0}, fault))
            return false;
        for (size_t row = 0; row < batch->rows; row++) {
            double excess = search->goal->margin[index] +
                            fmax(constraint->limit.min - value[row], value[row] - constraint->limit.max);
            search->source[row]->violation +=
                inside[row] == 0 || isnan(excess) ? UNKNOWN_VIOLATION : fmax(excess, 0);
        }
    }
    return true;
}

/* The candidate that is nearest to a point of the model's own inputs. */
static Candidate candidate_at(const Search *search, const double *x)
{
    Query point = {.rows = 1};
    for (size_t input = 0; input < search->domain->inputs; input++)
        point.x[input] = &x[input];
    Candidate candidate = {0};
    for (size_t free = 0; free < search->box.free_count; free++) {
        size_t input = search->box.free_input[free];
        double value = (int)input == search->domain->load_input
                           ? query_load(search->domain, &point, 0, search->box.load_form)
                           : x[input];
        Limit range = search->box.range[input];
        candidate.unit[free] = clamp((value - range.min) / (range.max - range.min), 0, 1);
    }
    return candidate;
}

static double distance_to_aim(const Search *search, const Candidate *candidate)
{
    double squares = 0;
    for (size_t free = 0; free < search->box.free_count; free++)
        squares += pow(candidate->unit[free] - search->aim.unit[free], 2);
    return sqrt(squares);
}

static bool evaluate(void *argument, Candidate *candidates, const Candidate *rivals, size_t count,
                     Fault *fault)
{
    Search *search = argument;
    if (!admit(search, candidates, count, fault))
        return false;
    double value[EVOLUTION_BATCH];
    const Query *batch = gather(search, candidates, count);
    if (!search->goal->has_aim &&
        !model_predict(search->problem->model, batch, &(Predictions){.value = value}, &(Context){0}, fault))
        return false;
    for (size_t row = 0; row < batch->rows; row++) {
        double score = search->goal->has_aim ? distance_to_aim(search, search->source[row]) : value[row];
        const Candidate *rival = rivals ? &rivals[search->source[row] - candidates] : NULL;
        if (isnan(score) || (rival && rival->violation == 0 && rival->score < score))
            search->source[row]->violation = INFINITY;
        else
            search->source[row]->score = score;
    }
    return add_violations(search, candidates, count, fault);
}

/* An aim may be allowed as it is. If not, the optimum so far is a point that is. */
static bool find_best(Search *search, const Optimum *so_far, Candidate *best, Fault *fault)
{
    Evolution evolution = {search->box.free_count, samples_per_entry(search->problem), NULL, evaluate,
                           search};
    Candidate starts[2];
    if (search->goal->has_aim) {
        starts[0] = search->aim = candidate_at(search, search->goal->aim);
        starts[1] = candidate_at(search, so_far->x);
        if (!evaluate(search, starts, NULL, COUNT_OF(starts), fault))
            return false;
        *best = starts[0];
        if (best->violation == 0)
            return true;
        evolution.start = &starts[1];
    }
    return evolution_minimize(&evolution, best, fault);
}

static bool describe_optimum(Search *search, Candidate *best, Optimum *optimum, Fault *fault)
{
    *optimum = (Optimum){.outcome = OUTCOME_FOUND};
    const Query *point = gather(search, best, 1);
    for (size_t input = 0; input < search->domain->inputs; input++)
        optimum->x[input] = query_value(search->domain, point, variable_of_input(search->domain, input), 0);
    Candidate probes[2 * MAX_INPUTS];
    size_t count = 2 * search->box.free_count;
    for (size_t probe = 0; probe < count; probe++) {
        probes[probe] = *best;
        probes[probe].unit[probe / 2] += probe % 2 ? BOUND_PROBE : -BOUND_PROBE;
    }
    if (!admit(search, probes, count, fault))
        return false;
    for (size_t probe = 0; probe < count; probe++) {
        double unit = probes[probe].unit[probe / 2];
        if (unit < 0 || unit > 1 || probes[probe].violation > 0)
            optimum->at_bound[search->box.free_input[probe / 2]] = true;
    }
    return true;
}

bool search_run(const Optimization *problem, size_t entry, const Goal *goal, Optimum *optimum, Fault *fault)
{
    const Domain *domain = model_domain(problem->model);
    SCRATCH(scratch);
    Search search = {.problem = problem, .goal = goal, .domain = domain, .limits = &problem->limits[entry]};
    search.box = limits_box(search.limits, domain);
    search.batch = query_buffer_new(domain, search.box.load_form, EVOLUTION_BATCH, &scratch);
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t input = 0; input < domain->inputs; input++)
        for (size_t row = 0; row < EVOLUTION_BATCH; row++)
            search.batch.column[input][row] = search.box.range[input].min;
    Candidate best = {.violation = INFINITY};
    if (!search.box.empty && !find_best(&search, optimum, &best, fault))
        return false;
    if (best.violation == 0)
        return describe_optimum(&search, &best, optimum, fault);
    if (!goal->has_aim) {
        *optimum = (Optimum){.outcome = isinf(best.violation) ? OUTCOME_OUTSIDE : OUTCOME_CONSTRAINED};
        memcpy(optimum->x, domain->max, sizeof optimum->x);
    }
    return true;
}
