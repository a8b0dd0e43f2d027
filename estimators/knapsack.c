/* The dual function is concave, with kinks, in few dimensions: the ellipsoid method maximises it with no step
 * size to tune. Each set of prices that it tries gives a choice. Near the best prices, though, each choice
 * may exceed one capacity or another, so that choice is also led to the capacities by a rising penalty. */
#include "estimators/knapsack.h"

#include "base/arena.h"

#include <math.h>
#include <string.h>

/* At this price, the cost counts for nothing beside an excess. */
static const double MAX_PRICE = 1e3;
/* The ellipsoid's mean radius falls by e in 2n(n + 1) steps; this takes it from MAX_PRICE to 10⁻⁶. */
enum { E_FOLDS = 21 };
/* The penalty starts well below a usual price and grows fourfold in each stage, until an excess of 10⁻⁶
 * outweighs the whole cost. */
static const double FIRST_STIFFNESS = 0.01;
enum { STAGES = 24, MAX_SWEEPS = 8 };

typedef struct {
    const Knapsack *problem;
    const Context *context;
    Packing *best;
    size_t *trial; /* [group]: the choice in hand */
} KnapsackSearch;

static const double *option_row(const Knapsack *problem, size_t group, size_t option)
{
    return problem->table + (group * problem->stride + option) * (1 + problem->capacities);
}

double knapsack_priced(const Knapsack *problem, const double *price, size_t group, size_t option)
{
    const double *row = option_row(problem, group, option);
    double priced = row[0];
    for (size_t k = 0; k < problem->capacities; k++)
        priced += price[k] * row[1 + k];
    return priced;
}

size_t knapsack_cheapest(const Knapsack *problem, const double *price, size_t group)
{
    size_t cheapest = 0;
    double min_priced = INFINITY;
    for (size_t option = 0; option < problem->options[group]; option++) {
        double priced = knapsack_priced(problem, price, group, option);
        if (priced < min_priced) {
            min_priced = priced;
            cheapest = option;
        }
    }
    return cheapest;
}

/* `sum` gets the cost, and then each use less its capacity. */
static void add_up(const Knapsack *problem, const size_t *option, double *sum)
{
    sum[0] = 0;
    for (size_t k = 0; k < problem->capacities; k++)
        sum[1 + k] = -problem->capacity[k];
    for (size_t group = 0; group < problem->groups; group++)
        for (size_t k = 0; k <= problem->capacities; k++)
            sum[k] += option_row(problem, group, option[group])[k];
}

/* Adds up the choice in hand, and keeps it if it is the best so far. */
static void offer(const KnapsackSearch *search, double *sum)
{
    const Knapsack *problem = search->problem;
    Packing *best = search->best;
    add_up(problem, search->trial, sum);
    double excess = 0;
    for (size_t k = 0; k < problem->capacities; k++)
        excess += fmax(sum[1 + k], 0);
    if (excess > best->excess || (excess == best->excess && sum[0] >= best->cost))
        return;
    best->cost = sum[0];
    best->excess = excess;
    memcpy(best->option, search->trial, problem->groups * sizeof *best->option);
}

/* Returns the dual function's value, and its subgradient in `slope`. */
static double try_prices(const KnapsackSearch *search, const double *price, double *slope)
{
    const Knapsack *problem = search->problem;
    for (size_t group = 0; group < problem->groups; group++)
        search->trial[group] = knapsack_cheapest(problem, price, group);
    double sum[1 + MAX_CAPACITIES];
    offer(search, sum);
    double dual = sum[0];
    for (size_t k = 0; k < problem->capacities; k++) {
        slope[k] = sum[1 + k];
        dual += price[k] * slope[k];
    }
    return dual;
}

/* The image of the unit ball under `axes`. The usual form, their square, soon stops being positive definite
 * by rounding. */
typedef struct {
    size_t dimensions;
    double centre[MAX_CAPACITIES], axes[MAX_CAPACITIES][MAX_CAPACITIES];
} Ellipsoid;

/* Encloses the half that `slope` points into. False once nothing is left of it. */
static bool cut(Ellipsoid *ellipsoid, const double *slope)
{
    size_t size = ellipsoid->dimensions;
    double normal[MAX_CAPACITIES] = {0}, squares = 0, n = fmax((double)size, 2); /* those of 2 hold for 1 */
    for (size_t j = 0; j < size; j++) {
        for (size_t i = 0; i < size; i++)
            normal[j] += ellipsoid->axes[i][j] * slope[i];
        squares += normal[j] * normal[j];
    }
    double along = n / (n + 1), across = n / sqrt(n * n - 1);
    for (size_t i = 0; squares > 0 && i < size; i++) {
        double *row = ellipsoid->axes[i], step = 0;
        for (size_t j = 0; j < size; j++)
            step += row[j] * normal[j];
        ellipsoid->centre[i] += step / sqrt(squares) / (n + 1);
        double shrink = (along - across) * step / squares;
        for (size_t j = 0; j < size; j++)
            row[j] = across * row[j] + shrink * normal[j];
    }
    return squares > 0;
}

static size_t ellipsoid_steps(size_t dimensions)
{
    return 2 * dimensions * (dimensions + 1) * E_FOLDS;
}

static void maximise_dual(const KnapsackSearch *search, double highest)
{
    size_t size = search->problem->capacities;
    Ellipsoid ellipsoid = {.dimensions = size};
    for (size_t k = 0; k < size; k++) {
        ellipsoid.centre[k] = 1;
        ellipsoid.axes[k][k] = sqrt((double)size) * MAX_PRICE;
    }
    for (size_t step = 0; step < ellipsoid_steps(size) && !context_cancelled(search->context); step++) {
        const double *price = ellipsoid.centre;
        double slope[MAX_CAPACITIES] = {0}, dual = -INFINITY;
        size_t astray = 0;
        while (astray < size && 0 <= price[astray] && price[astray] <= MAX_PRICE)
            astray++;
        if (astray < size)
            slope[astray] = -price[astray];
        else
            dual = try_prices(search, price, slope);
        if (dual > highest) {
            highest = dual;
            memcpy(search->best->price, price, sizeof search->best->price);
        }
        if (!cut(&ellipsoid, slope))
            return;
    }
}

/* The augmented Lagrangian of a sum. It has no kink at a capacity, where changes of one group would stall. */
static double merit(const Knapsack *problem, const double *sum, const double *price, double stiffness)
{
    double merit = sum[0];
    for (size_t k = 0; k < problem->capacities; k++) {
        double over = fmax(sum[1 + k], -price[k] / stiffness);
        merit += over * (price[k] + stiffness / 2 * over);
    }
    return merit;
}

/* Gives each group in turn the option of least merit. False if none changed. */
static bool sweep(const KnapsackSearch *search, double stiffness)
{
    const Knapsack *problem = search->problem;
    const double *price = search->best->price;
    size_t *trial = search->trial;
    double now[1 + MAX_CAPACITIES], sum[1 + MAX_CAPACITIES];
    add_up(problem, trial, now);
    double min = merit(problem, now, price, stiffness), before = min;
    for (size_t group = 0; group < problem->groups; group++)
        for (size_t option = 0; option < problem->options[group]; option++) {
            for (size_t k = 0; k <= problem->capacities; k++)
                sum[k] = now[k] + (option_row(problem, group, option)[k] -
                                   option_row(problem, group, trial[group])[k]);
            double changed = merit(problem, sum, price, stiffness);
            if (changed >= min)
                continue;
            min = changed;
            trial[group] = option;
            memcpy(now, sum, (1 + problem->capacities) * sizeof *sum);
        }
    offer(search, sum);
    return min < before;
}

static void descend(const KnapsackSearch *search, int stage)
{
    for (size_t sweeps = 0; sweeps < MAX_SWEEPS && !context_cancelled(search->context); sweeps++)
        if (!sweep(search, ldexp(FIRST_STIFFNESS, 2 * stage)))
            return;
}

bool knapsack_solve(const Knapsack *problem, Packing *best, const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    KnapsackSearch search = {problem, context, best, ARENA_UNSET(&scratch, size_t, problem->groups)};
    if (!search.trial)
        return fault_no_memory(fault);
    double sum[1 + MAX_CAPACITIES], slope[MAX_CAPACITIES];
    memcpy(search.trial, best->option, problem->groups * sizeof *best->option);
    *best = (Packing){.option = best->option, .cost = INFINITY, .excess = INFINITY};
    offer(&search, sum);
    double unpriced = try_prices(&search, best->price, slope);
    if (best->excess == 0 && best->cost <= unpriced)
        return true;
    maximise_dual(&search, unpriced);
    try_prices(&search, best->price, slope);
    for (int stage = 0; stage < STAGES; stage++)
        descend(&search, stage);
    memcpy(search.trial, best->option, problem->groups * sizeof *best->option);
    descend(&search, STAGES);
    return context_proceed(context, fault);
}

double knapsack_seconds(double options, size_t capacities)
{
    /* A step or a sweep visits each option once. */
    const double visit_seconds = 1e-9 + 4e-10 * (double)capacities;
    return options * (double)(ellipsoid_steps(capacities) + (size_t)STAGES * MAX_SWEEPS) * visit_seconds;
}
