/* The dual function is concave, with kinks, in few dimensions: the ellipsoid method maximises it with no step
 * size to tune. Each set of prices that it tries gives a choice. Near the best prices, though, each choice
 * may exceed one capacity or another, so that choice is also led to the capacities by a rising penalty. */
#include "estimators/knapsack.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* At this price, the cost counts for nothing beside an excess. */
static const double MAX_PRICE = 1e3;
/* The ellipsoid's mean radius falls by e in 2n(n + 1) steps; this takes it from MAX_PRICE to 10⁻⁶. */
enum { E_FOLDS = 21 };
/* The penalty starts well below a usual price and grows fourfold in each stage, until an excess of 10⁻⁶
 * outweighs the whole cost. */
static const double FIRST_STIFFNESS = 0.01;
enum { STAGES = 24, MAX_SWEEPS = 8 };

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

/* Adds up a choice, and takes it over if it is better. */
static void offer(const Knapsack *problem, const size_t *trial, double *sum, Packing *best)
{
    add_up(problem, trial, sum);
    double excess = 0;
    for (size_t k = 0; k < problem->capacities; k++)
        excess += fmax(sum[1 + k], 0);
    if (excess > best->excess || (excess == best->excess && sum[0] >= best->cost))
        return;
    best->cost = sum[0];
    best->excess = excess;
    memcpy(best->option, trial, problem->groups * sizeof *trial);
}

/* Returns the dual function's value, and its subgradient in `slope`. */
static double try_prices(const Knapsack *problem, const double *price, double *slope, Packing *best,
                         size_t *trial)
{
    for (size_t group = 0; group < problem->groups; group++)
        trial[group] = knapsack_cheapest(problem, price, group);
    double sum[1 + MAX_CAPACITIES];
    offer(problem, trial, sum, best);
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

static void maximise_dual(const Knapsack *problem, double highest, Packing *best, size_t *trial)
{
    size_t size = problem->capacities;
    Ellipsoid ellipsoid = {.dimensions = size};
    for (size_t k = 0; k < size; k++) {
        ellipsoid.centre[k] = 1;
        ellipsoid.axes[k][k] = sqrt((double)size) * MAX_PRICE;
    }
    for (size_t step = 0; step < 2 * size * (size + 1) * E_FOLDS; step++) {
        const double *price = ellipsoid.centre;
        double slope[MAX_CAPACITIES] = {0}, dual = -INFINITY;
        size_t astray = 0;
        while (astray < size && 0 <= price[astray] && price[astray] <= MAX_PRICE)
            astray++;
        if (astray < size)
            slope[astray] = -price[astray];
        else
            dual = try_prices(problem, price, slope, best, trial);
        if (dual > highest) {
            highest = dual;
            memcpy(best->price, price, sizeof best->price);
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
static bool sweep(const Knapsack *problem, double stiffness, Packing *best, size_t *trial)
{
    double now[1 + MAX_CAPACITIES], sum[1 + MAX_CAPACITIES];
    add_up(problem, trial, now);
    double least = merit(problem, now, best->price, stiffness), before = least;
    for (size_t group = 0; group < problem->groups; group++)
        for (size_t option = 0; option < problem->options[group]; option++) {
            for (size_t k = 0; k <= problem->capacities; k++)
                sum[k] = now[k] + (option_row(problem, group, option)[k] -
                                   option_row(problem, group, trial[group])[k]);
            double changed = merit(problem, sum, best->price, stiffness);
            if (changed >= least)
                continue;
            least = changed;
            trial[group] = option;
            memcpy(now, sum, (1 + problem->capacities) * sizeof *sum);
        }
    offer(problem, trial, sum, best);
    return least < before;
}

static void descend(const Knapsack *problem, double stiffness, Packing *best, size_t *trial)
{
    for (size_t sweeps = 0; sweeps < MAX_SWEEPS && sweep(problem, stiffness, best, trial); sweeps++)
        continue;
}

void knapsack_solve(const Knapsack *problem, Packing *best, size_t *trial)
{
    double sum[1 + MAX_CAPACITIES], slope[MAX_CAPACITIES];
    memcpy(trial, best->option, problem->groups * sizeof *trial);
    *best = (Packing){.option = best->option, .cost = INFINITY, .excess = INFINITY};
    offer(problem, trial, sum, best);
    double unpriced = try_prices(problem, best->price, slope, best, trial);
    if (best->excess == 0 && best->cost <= unpriced)
        return;
    maximise_dual(problem, unpriced, best, trial);
    try_prices(problem, best->price, slope, best, trial);
    for (int stage = 0; stage < STAGES; stage++)
        descend(problem, ldexp(FIRST_STIFFNESS, 2 * stage), best, trial);
    memcpy(trial, best->option, problem->groups * sizeof *trial);
    descend(problem, ldexp(FIRST_STIFFNESS, 2 * STAGES), best, trial);
}
