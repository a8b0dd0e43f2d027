/* Differential evolution over the box that an entry's limits leave, scaled to the unit cube.
 *
 * Intervals cost far more than values. So a search first goes by values alone, and is repeated only if the
 * intervals at its optimum show a constraint too near, or the optimum itself unsupported. */
#include "engine/answers/search.h"

#include "base/numeric.h"
#include "estimators/evolution.h"
#include "estimators/smooth.h"

#include <string.h>

enum {
    /* The entries of a request share its samples, so that a single one is searched thoroughly. */
    SHARED_SAMPLES = 1 << 15,
    MIN_SAMPLES = 192,
    MAX_SAMPLES = 4096,
    LATER_SAMPLES = 48, /* of a search that starts from an optimum */
    MAX_REPEATS = 3,    /* margins change little from one optimum to the next, so one nearly always does */
};

/* A limit within this share of an input's range counts as hit: the search ends closer than that. */
static const double BOUND_PROBE = 5e-3;
/* Where a constraint's model has no data, the constraint fails by more than any known amount. */
static const double UNKNOWN_VIOLATION = 1e100;
/* A margin is taken this much wider, so that it also covers the next optimum's. */
static const double MARGIN_RESERVE = 1.02;

typedef struct {
    const Optimizer *optimizer;
    const Optimization *problem;
    const Domain *domain;
    const Limits *limits;
    Goal *goal;
    Box box;
    bool idles;
    Candidate aim;
    QueryBuffer batch;
    size_t source[EVOLUTION_BATCH]; /* [row of the batch]: its candidate */
} Search;

bool entry_idles(const Optimization *problem, size_t entry)
{
    const Domain *domain = model_domain(problem->objective.model);
    Box box = limits_box(&problem->limits[entry], domain);
    return problem->modes.count > 0 && domain->load_input != NO_INPUT &&
           box.range[domain->load_input].max <= 0;
}

static size_t samples_per_entry(const Optimization *problem, bool first)
{
    /* Totals come last among the constraints, and have every entry searched many times more. */
    size_t count = problem->constraint_count;
    double shared = count > 0 && problem->constraint[count - 1].is_total ? MAX_SAMPLES : SHARED_SAMPLES;
    return first ? (size_t)clamp(shared / (double)problem->entries, MIN_SAMPLES, MAX_SAMPLES) : LATER_SAMPLES;
}

double optimizer_evaluations(const Optimization *problem, bool first)
{
    double points = 0;
    for (size_t entry = 0; entry < problem->entries; entry++) {
        Box box = limits_box(&problem->limits[entry], model_domain(problem->objective.model));
        points += evolution_evaluations(box.free_count, samples_per_entry(problem, first));
    }
    return points;
}

static void place(Search *search, const Candidate *candidate, size_t row)
{
    const Box *box = &search->box;
    for (size_t free = 0; free < box->free_count; free++) {
        Limit range = box->range[box->free_input[free]];
        double unit = candidate->unit[free];
        search->batch.column[box->free_input[free]][row] =
            unit == 1 ? range.max : range.min + unit * (range.max - range.min);
    }
}

/* Fills the batch with the candidates that violate nothing so far. */
static const Query *gather(Search *search, const Candidate *candidates, size_t count)
{
    size_t rows = 0;
    for (size_t index = 0; index < count; index++) {
        if (candidates[index].violation > 0)
            continue;
        place(search, &candidates[index], rows);
        search->source[rows++] = index;
    }
    search->batch.query.rows = rows;
    return &search->batch.query;
}

static bool is_void(const Search *search, Output output)
{
    return search->idles && output.per_work && !output_response(output)->is_bsfc;
}

/* A response at the batch. Either array may be NULL. */
static bool predict_output(const Search *search, Output output, double *value, double *inside, Fault *fault)
{
    const Query same = query_rebind(&search->batch.query, search->domain, model_domain(output.model));
    Predictions out = {.response = output.response, .inside = inside};
    *(search->idles && output_response(output)->is_bsfc ? &out.fuel_g_h : &out.value) = value;
    if (!is_void(search, output))
        return model_predict(output.model, &same, &out, &(Context){0}, fault);
    for (size_t row = 0; value && row < same.rows; row++)
        value[row] = 0;
    for (size_t row = 0; inside && row < same.rows; row++)
        inside[row] = 1;
    return true;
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
    Output objective = search->problem->objective;
    const Predictions out = {.response = is_void(search, objective) ? 0 : objective.response,
                             .beyond = beyond,
                             .reachable = reachable};
    if (!model_predict(objective.model, batch, &out, &(Context){0}, fault))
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

/* A constraint's predictions at the batch, or zeros if none are `needed`; NaN where its model has no data. */
static bool predict_limited(const Search *search, size_t index, bool needed, double *value, Fault *fault)
{
    Output output = search->problem->constraint[index].output;
    double inside[EVOLUTION_BATCH] = {0};
    if (!predict_output(search, output, needed ? value : NULL, inside, fault))
        return false;
    for (size_t row = 0; row < search->batch.query.rows; row++)
        value[row] = inside[row] == 0 ? NAN : needed ? value[row] : 0;
    return true;
}

/* NaN stays. */
static double excess_over(Limit limit, double value)
{
    return isnan(value) ? NAN : fmax(fmax(limit.min - value, value - limit.max), 0);
}

static bool add_violations(Search *search, Candidate *candidates, size_t count, Fault *fault)
{
    double value[EVOLUTION_BATCH];
    size_t rows = gather(search, candidates, count)->rows;
    for (size_t index = 0; index < search->problem->constraint_count; index++) {
        Limit limit = search->goal->limit[index];
        if (!predict_limited(search, index, !limit_is_open(limit), value, fault))
            return false;
        for (size_t row = 0; row < rows; row++)
            candidates[search->source[row]].violation +=
                fmin(excess_over(limit, value[row]) / search->optimizer->spread[index], UNKNOWN_VIOLATION);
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

/* The objective at the batch, with the constraints' responses at their prices. */
static bool predict_priced(const Search *search, double *score, Fault *fault)
{
    if (!predict_output(search, search->problem->objective, score, NULL, fault))
        return false;
    for (size_t index = 0; index < search->problem->constraint_count; index++) {
        double value[EVOLUTION_BATCH] = {0}, price = search->goal->price[index];
        if (price == 0)
            continue;
        if (!predict_output(search, search->problem->constraint[index].output, value, NULL, fault))
            return false;
        for (size_t row = 0; row < search->batch.query.rows; row++)
            score[row] += price * value[row];
    }
    return true;
}

static bool evaluate(void *argument, Candidate *candidates, const Candidate *rivals, size_t count,
                     Fault *fault)
{
    Search *search = argument;
    const Goal *goal = search->goal;
    if (!admit(search, candidates, count, fault))
        return false;
    double value[EVOLUTION_BATCH];
    const Query *batch = gather(search, candidates, count);
    if (!goal->has_aim && !predict_priced(search, value, fault))
        return false;
    for (size_t row = 0; row < batch->rows; row++) {
        double score = goal->has_aim ? distance_to_aim(search, &candidates[search->source[row]]) : value[row];
        const Candidate *rival = rivals ? &rivals[search->source[row]] : NULL;
        if (isnan(score) || (rival && rival->violation == 0 && rival->score < score))
            candidates[search->source[row]].violation = INFINITY;
        else
            candidates[search->source[row]].score = score;
    }
    if (!add_violations(search, candidates, count, fault))
        return false;
    if (!goal->cautious || goal->has_aim)
        return true;
    if (!support_penalties(&search->optimizer->support, gather(search, candidates, count), value, fault))
        return false;
    for (size_t row = 0; row < batch->rows; row++)
        candidates[search->source[row]].score += value[row];
    return true;
}

static bool find_best(Search *search, const Optimum *so_far, Candidate *best, Fault *fault)
{
    Evolution evolution = {.dimensions = search->box.free_count,
                           .samples = samples_per_entry(search->problem, !so_far),
                           .tolerance = search->optimizer->tolerance,
                           .evaluate = evaluate,
                           .argument = search};
    if (search->goal->has_aim) {
        *best = search->aim = candidate_at(search, search->goal->aim);
        if (!evaluate(search, best, NULL, 1, fault))
            return false;
        if (best->violation == 0)
            return true;
    }
    Candidate start;
    if (so_far) {
        start = candidate_at(search, so_far->x);
        evolution.start = &start;
    }
    return (!so_far || evaluate(search, &start, NULL, 1, fault)) &&
           evolution_minimize(&evolution, best, fault);
}

/* Fills in all but `at_bound`. Where the intervals there call for it, changes the goal and leaves it pending.
 */
static bool examine(Search *search, const Candidate *best, Optimum *optimum, Fault *fault)
{
    const Optimization *problem = search->problem;
    Goal *goal = search->goal;
    *optimum = (Optimum){.outcome = best->violation == 0 ? OUTCOME_FOUND : OUTCOME_CONSTRAINED};
    place(search, best, 0);
    search->batch.query.rows = 1;
    const Query *point = &search->batch.query;
    for (size_t input = 0; input < search->domain->inputs; input++)
        optimum->x[input] = query_value(search->domain, point, variable_of_input(search->domain, input), 0);
    double value = NAN, low = NAN, high = NAN, penalty = 0;
    if (!predict_output(search, problem->objective, &value, NULL, fault) ||
        (!(search->idles && problem->objective.per_work) &&
         !support_penalties(&search->optimizer->support, point, &penalty, fault)))
        return false;
    optimum->score = value + penalty;
    goal->pending = penalty > 0 && !goal->cautious && !goal->has_aim && search->box.free_count > 0;
    goal->cautious |= goal->pending;
    for (size_t index = 0; index < problem->constraint_count; index++) {
        const Constraint *constraint = &problem->constraint[index];
        Limit stated = constraint->limit, *limit = &goal->limit[index];
        if (!predict_limited(search, index, true, &optimum->value[index], fault))
            return false;
        if (!constraint->is_total && isnan(constraint->margin) && !limit_is_open(*limit)) {
            Query same = query_rebind(point, search->domain, model_domain(constraint->output.model));
            if (!output_predict(constraint->output, &same, &value, &low, &high, fault))
                return false;
            if (high > stated.max)
                limit->max = fmin(limit->max, stated.max - MARGIN_RESERVE * (high - value));
            if (low < stated.min)
                limit->min = fmax(limit->min, stated.min + MARGIN_RESERVE * (value - low));
        }
        optimum->excess[index] = excess_over(*limit, optimum->value[index]);
        goal->pending |= optimum->excess[index] > 0;
    }
    goal->pending &= optimum->outcome == OUTCOME_FOUND;
    return true;
}

static bool find_bounds_hit(Search *search, const Candidate *best, Optimum *optimum, Fault *fault)
{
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

static bool search_box(Search *search, Optimum *optimum, Fault *fault)
{
    bool started = search->optimizer->started;
    Optimum found = {.outcome = OUTCOME_OUTSIDE};
    memcpy(found.x, search->domain->max, sizeof found.x);
    Candidate best = {.violation = INFINITY};
    for (size_t repeat = 0; !search->box.empty && search->goal->pending && repeat <= MAX_REPEATS; repeat++) {
        search->goal->pending = false;
        if (!find_best(search, started ? optimum : NULL, &best, fault) ||
            (isfinite(best.violation) && !examine(search, &best, &found, fault)))
            return false;
    }
    search->goal->pending = false;
    if (started && best.violation > 0)
        return true;
    *optimum = found;
    return found.outcome != OUTCOME_FOUND || find_bounds_hit(search, &best, optimum, fault);
}

static bool search_entry(void *argument, size_t entry, Fault *fault)
{
    const Optimizer *optimizer = argument;
    if (!optimizer->goals[entry].pending)
        return true;
    const Optimization *problem = optimizer->problem;
    const Domain *domain = model_domain(problem->objective.model);
    SCRATCH(scratch);
    Search search = {.optimizer = optimizer,
                     .problem = problem,
                     .domain = domain,
                     .limits = &problem->limits[entry],
                     .goal = &optimizer->goals[entry],
                     .box = limits_box(&problem->limits[entry], domain),
                     .idles = entry_idles(problem, entry)};
    search.batch = query_buffer_new(domain, search.box.load_form, EVOLUTION_BATCH, &scratch);
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t input = 0; input < domain->inputs; input++)
        for (size_t row = 0; row < EVOLUTION_BATCH; row++)
            search.batch.column[input][row] = search.box.range[input].min;
    return search_box(&search, &optimizer->optima[entry], fault);
}

bool optimizer_search(Optimizer *optimizer, Fault *fault)
{
    return parallel_for(optimizer->context, optimizer->problem->entries, search_entry, optimizer, fault);
}

bool optimizer_start(Optimizer *optimizer, const Optimization *problem, double tolerance,
                     const Context *context, Arena *arena, Fault *fault)
{
    *optimizer = (Optimizer){.problem = problem,
                             .context = context,
                             .tolerance = tolerance,
                             .goals = ARENA_UNSET(arena, Goal, problem->entries),
                             .optima = ARENA_UNSET(arena, Optimum, problem->entries)};
    if (arena->failed)
        return fault_no_memory(fault);
    Goal goal = {.pending = true};
    for (size_t index = 0; index < problem->constraint_count; index++) {
        const Constraint *constraint = &problem->constraint[index];
        double margin = constraint->is_total ? -INFINITY : fmax(constraint->margin, 0);
        goal.limit[index] = (Limit){constraint->limit.min + margin, constraint->limit.max - margin};
        optimizer->spread[index] = output_spread(constraint->output);
    }
    for (size_t entry = 0; entry < problem->entries; entry++) {
        optimizer->goals[entry] = goal;
        for (size_t index = 0; index < problem->constraint_count; index++)
            if (problem->constraint[index].output.per_work && entry_idles(problem, entry))
                optimizer->goals[entry].limit[index] = (Limit){-INFINITY, INFINITY};
    }
    if (!support_init(&optimizer->support, problem->objective, arena, fault) ||
        !optimizer_search(optimizer, fault))
        return false;
    optimizer->started = true;
    return true;
}

bool optimizer_smooth(Optimizer *optimizer, Fault *fault)
{
    const Optimization *problem = optimizer->problem;
    const Domain *domain = model_domain(problem->objective.model);
    const Axis *x = &problem->grid->x, *y = &problem->grid->y;
    Goal *goals = optimizer->goals;
    SCRATCH(scratch);
    double *table = ARENA_UNSET(&scratch, double, problem->entries);
    if (!table)
        return fault_no_memory(fault);
    for (size_t input = 0; input < domain->inputs; input++) {
        for (size_t cell = 0; cell < problem->entries; cell++) {
            goals[cell].pending = goals[cell].has_aim = optimizer->optima[cell].outcome == OUTCOME_FOUND;
            table[cell] = goals[cell].pending ? optimizer->optima[cell].x[input] : NAN;
        }
        if (!grid_find(problem->grid, &domain->input[input]) &&
            !smooth_table(table, (Breakpoints){x->count, x->values}, (Breakpoints){y->count, y->values},
                          problem->smoothing, fault))
            return false;
        for (size_t cell = 0; cell < problem->entries; cell++)
            goals[cell].aim[input] = table[cell];
    }
    bool done = optimizer_search(optimizer, fault);
    for (size_t cell = 0; cell < problem->entries; cell++)
        goals[cell].has_aim = false;
    return done;
}

Query optima_query(const Optimization *problem, const Optimum *optima, Arena *arena)
{
    const Domain *domain = model_domain(problem->objective.model);
    QueryBuffer points = query_buffer_new(domain, INPUT_OTHER, problem->entries, arena);
    points.query.rows = problem->entries;
    for (size_t input = 0; !arena->failed && input < domain->inputs; input++)
        for (size_t row = 0; row < problem->entries; row++)
            points.column[input][row] = optima[row].x[input];
    return points.query;
}
