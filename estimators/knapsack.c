/* The dual function is concave, with kinks, in few dimensions: the ellipsoid method maximises it with no step
 * size to tune. Each set of prices that it tries gives a choice, of which the best is then improved. */
#include "estimators/knapsack.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* At this price, the cost counts for nothing beside an excess. */
static const double MAX_PRICE = 1e3;
/* The ellipsoid's mean radius falls by e in 2n(n + 1) steps; this takes it from MAX_PRICE to 10⁻⁶. */
enum { E_FOLDS = 21 };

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

/* Takes over the cost and the excess of such a sum, if they are better. */
static bool improves(const Knapsack *problem, const double *sum, Packing *best)
{
    double excess = 0;
    for (size_t k = 0; k < problem->capacities; k++)
        excess += fmax(sum[1 + k], 0);
    if (excess > best->excess || (excess == best->excess && sum[0] >= best->cost))
        return false;
    best->cost = sum[0];
    best->excess = excess;
    return true;
}

/* Returns the dual function's value, and its subgradient in `slope`. */
static double try_prices(const Knapsack *problem, const double *price, double *slope, Packing *best,
                         size_t *trial)
{
    for (size_t group = 0; group < problem->groups; group++)
        trial[group] = knapsack_cheapest(problem, price, group);
    double sum[1 + MAX_CAPACITIES];
    add_up(problem, trial, sum);
    if (improves(problem, sum, best))
        memcpy(best->option, trial, problem->groups * sizeof *trial);
    double dual = sum[0];
    for (size_t k = 0; k < problem->capacities; k++) {
        slope[k] = sum[1 + k];
        dual += price[k] * slope[k];
    }
    return dual;
}

typedef struct {
    size_t dimensions;
    double centre[MAX_CAPACITIES], shape[MAX_CAPACITIES][MAX_CAPACITIES];
} Ellipsoid;

/* Encloses the half that `slope` points into. False once nothing is left of it. */
static bool cut(Ellipsoid *ellipsoid, const double *slope)
{
    size_t size = ellipsoid->dimensions;
    double step[MAX_CAPACITIES] = {0}, length = 0, n = fmax((double)size, 2); /* those of 2 hold for 1 */
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j < size; j++)
            step[i] += ellipsoid->shape[i][j] * slope[j];
        length += slope[i] * step[i];
    }
    for (size_t i = 0; length > 0 && i < size; i++) {
        ellipsoid->centre[i] += step[i] / sqrt(length) / (n + 1);
        for (size_t j = 0; j < size; j++)
            ellipsoid->shape[i][j] =
                n * n / (n * n - 1) * (ellipsoid->shape[i][j] - 2 / (n + 1) * step[i] * step[j] / length);
    }
    return length > 0;
}

static void maximise_dual(const Knapsack *problem, double highest, Packing *best, size_t *trial)
{
    size_t size = problem->capacities;
    Ellipsoid ellipsoid = {.dimensions = size};
    for (size_t k = 0; k < size; k++) {
        ellipsoid.centre[k] = 1;
        ellipsoid.shape[k][k] = (double)size * MAX_PRICE * MAX_PRICE;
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

/* Makes the best change of one group's option. False if none helps. */
static bool exchange(const Knapsack *problem, Packing *best)
{
    double now[1 + MAX_CAPACITIES], sum[1 + MAX_CAPACITIES];
    add_up(problem, best->option, now);
    size_t changed = problem->groups, to = 0;
    for (size_t group = 0; group < problem->groups; group++)
        for (size_t option = 0; option < problem->options[group]; option++) {
            for (size_t k = 0; k <= problem->capacities; k++)
                sum[k] = now[k] + (option_row(problem, group, option)[k] -
                                   option_row(problem, group, best->option[group])[k]);
            if (option != best->option[group] && improves(problem, sum, best)) {
                changed = group;
                to = option;
            }
        }
    if (changed < problem->groups)
        best->option[changed] = to;
    return changed < problem->groups;
}

void knapsack_solve(const Knapsack *problem, Packing *best, size_t *trial)
{
    *best = (Packing){.option = best->option, .cost = INFINITY, .excess = INFINITY};
    double slope[MAX_CAPACITIES], unpriced = try_prices(problem, best->price, slope, best, trial);
    if (best->excess == 0)
        return;
    maximise_dual(problem, unpriced, best, trial);
    for (size_t changes = 0; changes < problem->groups && exchange(problem, best); changes++)
        continue;
}
