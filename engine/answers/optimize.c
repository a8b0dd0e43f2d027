/* Each entry is searched on its own, in up to three rounds: for the lowest value; again where a constraint
 * turns out to hold by less than its model's interval; and, in a smoothed table, for the allowed point that
 * is nearest to the smooth one. */
#include "engine/answers/search.h"
#include "estimators/smooth.h"

/* What the search itself spends on a point, as measured. */
static const double SEARCH_SECONDS = 0.5e-6;

typedef struct {
    const Optimization *problem;
    const Context *context;
    Goal *goals;   /* [entry] */
    bool *pending; /* [entry] */
    Optimum *optima;
} Optimizer;

static bool search_entry(void *argument, size_t entry, Fault *fault)
{
    Optimizer *optimizer = argument;
    bool pending = optimizer->pending[entry];
    optimizer->pending[entry] = false;
    return !pending ||
           search_run(optimizer->problem, entry, &optimizer->goals[entry], &optimizer->optima[entry], fault);
}

static bool search_pending(Optimizer *optimizer, Fault *fault)
{
    return parallel_for(optimizer->context, optimizer->problem->entries, search_entry, optimizer, fault);
}

Query optima_query(const Optimization *problem, const Optimum *optima, Arena *arena)
{
    const Domain *domain = model_domain(problem->model);
    QueryBuffer points = query_buffer_new(domain, INPUT_OTHER, problem->entries, arena);
    points.query.rows = problem->entries;
    for (size_t input = 0; !arena->failed && input < domain->inputs; input++)
        for (size_t row = 0; row < problem->entries; row++)
            points.column[input][row] = optima[row].x[input];
    return points.query;
}

/* Intervals cost far more than values, so they are asked for once, at all the optima together. */
static bool take_margins_from_intervals(Optimizer *optimizer, Fault *fault)
{
    const Optimization *problem = optimizer->problem;
    size_t rows = problem->entries;
    SCRATCH(scratch);
    Query points = optima_query(problem, optimizer->optima, &scratch);
    Predictions at = {.value = ARENA_UNSET(&scratch, double, rows),
                      .low = ARENA_UNSET(&scratch, double, rows),
                      .high = ARENA_UNSET(&scratch, double, rows)};
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t index = 0; index < problem->constraint_count; index++) {
        const Constraint *constraint = &problem->constraint[index];
        if (!isnan(constraint->margin))
            continue;
        Query same = query_rebind(&points, model_domain(problem->model), model_domain(constraint->model));
        if (!model_predict(constraint->model, &same, &at, optimizer->context, fault))
            return false;
        for (size_t row = 0; row < rows; row++) {
            if (optimizer->optima[row].outcome != OUTCOME_FOUND)
                continue;
            optimizer->goals[row].margin[index] = fmax(at.high[row] - at.value[row], 0);
            if (at.high[row] > constraint->limit.max || at.low[row] < constraint->limit.min)
                optimizer->pending[row] = true;
        }
    }
    return true;
}

static bool aim_at_smooth_tables(Optimizer *optimizer, Fault *fault)
{
    const Optimization *problem = optimizer->problem;
    const Domain *domain = model_domain(problem->model);
    const Axis *x = &problem->grid->x, *y = &problem->grid->y;
    SCRATCH(scratch);
    double *table = ARENA_UNSET(&scratch, double, problem->entries);
    if (!table)
        return fault_no_memory(fault);
    for (size_t input = 0; input < domain->inputs; input++) {
        for (size_t cell = 0; cell < problem->entries; cell++) {
            optimizer->pending[cell] = optimizer->optima[cell].outcome == OUTCOME_FOUND;
            table[cell] = optimizer->pending[cell] ? optimizer->optima[cell].x[input] : NAN;
        }
        if (!grid_find(problem->grid, &domain->input[input]) &&
            !smooth_table(table, (Breakpoints){x->count, x->values}, (Breakpoints){y->count, y->values},
                          problem->smoothing, fault))
            return false;
        for (size_t cell = 0; cell < problem->entries; cell++) {
            optimizer->goals[cell].has_aim = true;
            optimizer->goals[cell].aim[input] = table[cell];
        }
    }
    return true;
}

double optimize_seconds(const Optimization *problem)
{
    double points = 0, seconds = SEARCH_SECONDS + model_predict_seconds(problem->model, false);
    for (size_t entry = 0; entry < problem->entries; entry++)
        points += search_evaluations(problem, entry);
    for (size_t index = 0; index < problem->constraint_count; index++)
        seconds += model_predict_seconds(problem->constraint[index].model, false);
    return (problem->constraint_count > 0 ? 2 : 1) * points * seconds;
}

bool optimize_entries(const Optimization *problem, Optimum *optima, const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    Optimizer optimizer = {problem, context, ARENA_NEW(&scratch, Goal, problem->entries),
                           ARENA_NEW(&scratch, bool, problem->entries), optima};
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t entry = 0; entry < problem->entries; entry++) {
        optimizer.pending[entry] = true;
        for (size_t index = 0; index < problem->constraint_count; index++)
            optimizer.goals[entry].margin[index] = fmax(problem->constraint[index].margin, 0);
    }
    if (!search_pending(&optimizer, fault) || !take_margins_from_intervals(&optimizer, fault) ||
        !search_pending(&optimizer, fault))
        return false;
    return problem->smoothing == 0 ||
           (aim_at_smooth_tables(&optimizer, fault) && search_pending(&optimizer, fault));
}
