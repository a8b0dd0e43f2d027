/* Each entry is searched on its own, in up to three rounds: for the lowest value; again where a constraint
 * turns out to hold by less than its model's interval; and, in a smoothed table, for the allowed point that
 * is nearest to the smooth one. */
#include "engine/answers/named.h"
#include "engine/answers/search.h"
#include "engine/answers/smooth.h"

#include <math.h>

typedef struct {
    bool pending;
    double margin[MAX_CONSTRAINTS];
    double wanted[MAX_INPUTS];
} Entry;

typedef struct {
    const Optimization *problem;
    const Context *context;
    Entry *entries;
    Optimum *optima;
    bool smoothing;
} Work;

static bool search_entry(void *argument, size_t index, Fault *fault)
{
    Work *work = argument;
    Entry *entry = &work->entries[index];
    if (!entry->pending)
        return true;
    entry->pending = false;
    Goal goal = {work->problem, index, entry->margin, work->smoothing ? entry->wanted : NULL};
    return search_run(&goal, &work->optima[index], fault);
}

static bool search_pending(Work *work, Fault *fault)
{
    return parallel_for(work->context, work->problem->entries, search_entry, work, fault);
}

/* Intervals cost far more than values, so they are asked for once, at all the optima together. */
static bool take_margins_from_intervals(Work *work, Fault *fault)
{
    const Optimization *problem = work->problem;
    const Domain *domain = model_domain(problem->model);
    size_t rows = problem->entries;
    SCRATCH(scratch);
    NamedPoints points = {.rows = rows};
    for (size_t input = 0; input < domain->inputs; input++)
        named_add(&points, &domain->input[input], rows, &scratch);
    Predictions at = {.value = ARENA_UNSET(&scratch, double, rows),
                      .low = ARENA_UNSET(&scratch, double, rows),
                      .high = ARENA_UNSET(&scratch, double, rows)};
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t input = 0; input < domain->inputs; input++)
        for (size_t row = 0; row < rows; row++)
            points.x[input][row] = work->optima[row].x[input];

    for (size_t index = 0; index < problem->constraint_count; index++) {
        const Constraint *constraint = &problem->constraint[index];
        if (!isnan(constraint->margin))
            continue;
        if (!named_predict(&points, constraint->model, &at, work->context, fault))
            return false;
        for (size_t row = 0; row < rows; row++) {
            if (work->optima[row].outcome != OUTCOME_FOUND)
                continue;
            work->entries[row].margin[index] = fmax(at.high[row] - at.value[row], 0);
            if (at.high[row] > constraint->limit.max || at.low[row] < constraint->limit.min)
                work->entries[row].pending = true;
        }
    }
    return true;
}

static bool want_smooth_tables(Work *work, Fault *fault)
{
    const Optimization *problem = work->problem;
    const Domain *domain = model_domain(problem->model);
    SCRATCH(scratch);
    double *table = ARENA_UNSET(&scratch, double, problem->entries);
    if (!table)
        return fault_no_memory(fault);
    for (size_t input = 0; input < domain->inputs; input++) {
        for (size_t cell = 0; cell < problem->entries; cell++) {
            work->entries[cell].pending = work->optima[cell].outcome == OUTCOME_FOUND;
            table[cell] = work->entries[cell].pending ? work->optima[cell].x[input] : NAN;
        }
        if (limits_leave_free(problem->limits, domain, input) &&
            !table_smooth(table, problem->grid, problem->smoothing, fault))
            return false;
        for (size_t cell = 0; cell < problem->entries; cell++)
            work->entries[cell].wanted[input] = table[cell];
    }
    work->smoothing = true;
    return true;
}

double optimize_predictions(const Optimization *problem)
{
    double predictions = 0;
    for (size_t entry = 0; entry < problem->entries; entry++)
        predictions += search_predictions(problem, entry);
    return problem->constraint_count > 0 ? 2 * predictions : predictions;
}

bool optimize_entries(const Optimization *problem, Optimum *optima, const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    Work work = {problem, context, ARENA_NEW(&scratch, Entry, problem->entries), optima, false};
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t entry = 0; entry < problem->entries; entry++) {
        work.entries[entry].pending = true;
        for (size_t index = 0; index < problem->constraint_count; index++)
            work.entries[entry].margin[index] = fmax(problem->constraint[index].margin, 0);
    }
    if (!search_pending(&work, fault) || !take_margins_from_intervals(&work, fault) ||
        !search_pending(&work, fault))
        return false;
    return problem->smoothing == 0 || (want_smooth_tables(&work, fault) && search_pending(&work, fault));
}
