#include "engine/answers/modes.h"

#include "engine/answers/search.h"

#include <string.h>

enum { CORNERS = 4 };

/* The entries between which a mode lies, and their shares in it. */
typedef struct {
    size_t entry[CORNERS];
    double share[CORNERS];
} Stencil;

static Stencil stencil_of(const Optimization *problem, size_t mode)
{
    if (!problem->grid || !problem->modes.x)
        return (Stencil){{mode}, {1}};
    const Grid *grid = problem->grid;
    Bracket x = axis_bracket(&grid->x, problem->modes.x[mode]),
            y = axis_bracket(&grid->y, problem->modes.y[mode]);
    size_t below = y.low * grid->x.count, above = y.high * grid->x.count;
    double u = x.share, v = y.share;
    return (Stencil){{below + x.low, below + x.high, above + x.low, above + x.high},
                     {(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v}};
}

static double feasible_share(const Stencil *stencil, const Optimum *optima)
{
    double share = 0;
    for (size_t corner = 0; corner < CORNERS; corner++)
        share += optima[stencil->entry[corner]].outcome == OUTCOME_FOUND ? stencil->share[corner] : 0;
    return share;
}

/* In kW or, for lack of a displacement or a speed, in proportion only. Fuel flow is then unknown too. */
static double relative_power(const Domain *domain, const Query *query, size_t row)
{
    if (domain->load_input == NO_INPUT)
        return 1;
    bool is_known = !isnan(query_load(domain, query, row, INPUT_POWER));
    InputKind form = is_known ? INPUT_POWER : domain_load_form(domain);
    bool by_speed = form != INPUT_POWER && domain->speed_input != NO_INPUT;
    return fmax(query_load(domain, query, row, form), 0) *
           (by_speed ? query->x[domain->speed_input][row] : 1);
}

/* The caller checks the arena. Cells that are not feasible count as the exports fill them in. */
static Query look_up_modes(const Optimization *problem, const Optimum *optima, Arena *arena)
{
    const Domain *domain = model_domain(problem->objective.model);
    const Grid *grid = problem->grid;
    Query at = {.rows = problem->modes.count};
    double *table = ARENA_UNSET(arena, double, problem->entries);
    double *feasible = ARENA_UNSET(arena, double, problem->entries);
    size_t *room = ARENA_UNSET(arena, size_t, problem->entries);
    for (size_t input = 0; input < domain->inputs; input++) {
        const Input *given = grid_find(grid, &domain->input[input]);
        double *column = ARENA_NEW(arena, double, at.rows);
        if (arena->failed)
            return at;
        for (size_t cell = 0; cell < problem->entries; cell++) {
            feasible[cell] = optima[cell].outcome == OUTCOME_FOUND;
            table[cell] =
                given ? problem->limits[cell].of[variable_find(domain, given)].min : optima[cell].x[input];
        }
        if (!given)
            grid_fill_from_nearest(grid, feasible, table, room);
        for (size_t mode = 0; mode < at.rows; mode++) {
            Stencil stencil = stencil_of(problem, mode);
            for (size_t corner = 0; corner < CORNERS; corner++)
                column[mode] += stencil.share[corner] * table[stencil.entry[corner]];
        }
        if (given == &grid->x.input || given == &grid->y.input)
            column = given == &grid->x.input ? problem->modes.x : problem->modes.y;
        query_bind(&at, domain, variable_find(domain, given ? given : &domain->input[input]), column);
    }
    return at;
}

/* Returns what they added up to. */
static double normalise(double *shares, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += shares[i];
    for (size_t i = 0; sum > 0 && i < count; i++)
        shares[i] /= sum;
    return sum;
}

bool modes_place(ModePoints *points, const Optimization *problem, const Optimum *optima, Arena *arena,
                 Fault *fault)
{
    const Modes *modes = &problem->modes;
    *points = (ModePoints){.at = (modes->x ? look_up_modes : optima_query)(problem, optima, arena),
                           .time = ARENA_UNSET(arena, double, modes->count),
                           .work = ARENA_UNSET(arena, double, modes->count),
                           .hours_per_kwh = ARENA_UNSET(arena, double, modes->count)};
    if (arena->failed)
        return fault_no_memory(fault);
    /* A grid's own cells make a cycle as far as they are feasible. Stated modes must all be. */
    bool all_count = !problem->grid || modes->x, any_placed = false, any_lost = false;
    for (size_t mode = 0; mode < modes->count; mode++) {
        Stencil stencil = stencil_of(problem, mode);
        points->time[mode] = feasible_share(&stencil, optima) > 0 ? modes->weight[mode] : 0;
        points->work[mode] =
            points->time[mode] * relative_power(model_domain(problem->objective.model), &points->at, mode);
        any_placed |= points->work[mode] > 0;
        points->idles |= points->time[mode] > 0 && points->work[mode] == 0;
        any_lost |= points->time[mode] < modes->weight[mode];
    }
    points->complete = any_placed && !(all_count && any_lost);
    double work = normalise(points->work, modes->count);
    for (size_t mode = 0; mode < modes->count; mode++)
        points->hours_per_kwh[mode] = points->time[mode] / work;
    normalise(points->time, modes->count);
    return true;
}

LinearSum modes_mean(const ModePoints *points, const Optimization *problem, Output output)
{
    bool of_fuel_flow = points->idles && output_response(output)->is_bsfc;
    const double *shares = output.per_work ? points->work : points->time;
    return (LinearSum){
        .output = output,
        .of_fuel_flow = of_fuel_flow,
        .at = query_rebind(&points->at, model_domain(problem->objective.model), model_domain(output.model)),
        .weight = of_fuel_flow ? points->hours_per_kwh : shares};
}

bool entries_weigh(const Optimization *problem, const Optimum *optima, double *time, double *power,
                   Fault *fault)
{
    SCRATCH(scratch);
    Query at = optima_query(problem, optima, &scratch);
    if (scratch.failed)
        return fault_no_memory(fault);
    memset(time, 0, problem->entries * sizeof *time);
    for (size_t mode = 0; mode < problem->modes.count; mode++) {
        Stencil stencil = stencil_of(problem, mode);
        for (size_t corner = 0; corner < CORNERS; corner++)
            if (stencil.share[corner] > 0 && optima[stencil.entry[corner]].outcome == OUTCOME_FOUND)
                time[stencil.entry[corner]] +=
                    problem->modes.weight[mode] * stencil.share[corner] / feasible_share(&stencil, optima);
    }
    normalise(time, problem->entries);
    double mean = 0;
    for (size_t entry = 0; entry < problem->entries; entry++) {
        power[entry] = relative_power(model_domain(problem->objective.model), &at, entry);
        mean += time[entry] * power[entry];
    }
    /* One without power counts as 1 kW: see `entry_idles`. */
    for (size_t entry = 0; entry < problem->entries; entry++)
        power[entry] = mean > 0 ? (power[entry] > 0 ? power[entry] : 1) / mean : 1;
    return true;
}
