/* The entries of an optimisation: read from `at` or `grid`, `fixed` and `bounds`, and answered as points. */
#pragma once

#include "engine/answers/optimize.h"
#include "schema/grid.h"
#include "schema/table.h"

enum { MAX_ENTRIES = 4096 };

typedef struct {
    const Domain *domain;
    Nameable nameable;
    size_t count;
    Limits *limits; /* [entry] */
    double *given;  /* [entry][LIMIT_SLOTS]: the values that the caller fixed, else NaN */
    bool is_grid;
    Grid grid;
} Entries;

/* `document` is the model's. The arena owns the arrays. The caller finishes the fields. */
bool entries_read(Entries *entries, Fields *body, const Domain *domain, const json_t *document, Arena *arena);

/* Reads `fixed` and `bounds` alone. The caller finishes the fields. */
bool limits_read(Limits *limits, Fields *body, const Domain *domain, const json_t *document);

/* A flat point for each entry: its inputs, its prediction and its constraints', `feasible`, `at_bound`, and
 * the `reason` if it is not feasible. */
Table *entries_answer(const Entries *entries, const Optimization *problem, const Optimum *optima,
                      const Context *context, Fault *fault);
