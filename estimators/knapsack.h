/* The multiple-choice knapsack problem: one option of each group, at the least total cost, while each total
 * use stays at or under its capacity. It is solved nearly, by Lagrangian relaxation, which also gives the
 * prices at which a caller can look for better options. Totals should be scaled to about 1. */
#pragma once

#include "base/context.h"

enum { MAX_CAPACITIES = 20 };

typedef struct {
    size_t groups, capacities;
    const size_t *options; /* [group]: how many it has, at least one */
    size_t stride;         /* the room for options in a group */
    const double *table;   /* [group][option][1 + capacities]: the cost, and then each use */
    double capacity[MAX_CAPACITIES];
} Knapsack;

typedef struct {
    size_t *option;               /* [group]; the caller's array */
    double cost, excess;          /* where the capacities cannot be kept, the choice has the least excess */
    double price[MAX_CAPACITIES]; /* what a further unit of each capacity would save */
} Packing;

/* `best` comes with a choice, and leaves with none worse. */
bool knapsack_solve(const Knapsack *problem, Packing *best, const Context *context, Fault *fault);
/* A rough estimate of that, with so many options in all groups together. */
double knapsack_seconds(double options, size_t capacities);
/* An option's cost, with its uses paid for. */
double knapsack_priced(const Knapsack *problem, const double *price, size_t group, size_t option);
/* The option of a group for which that is least. */
size_t knapsack_cheapest(const Knapsack *problem, const double *price, size_t group);
