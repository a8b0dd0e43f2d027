#include "estimators/design.h"

#include "base/arena.h"
#include "base/vector.h"

#include <assert.h>
#include <cblas.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A third round of exchanges seldom changes a pick. */
enum { MAX_ROUNDS = 2 };
/* Elements of the covariance that all rounds may visit: about a second. Large designs gain least from them.
 */
static const double MAX_EXCHANGE_WORK = 5e8;
/* Picks keep this share of an even grid's step apart. Where noise outweighs the posterior variance, the best
 * pick is all but a repeat, which could not show that the model is wrong between its points. */
static const double MIN_SPACING = 0.25;

/* The process after some measurements. */
typedef struct {
    const Design *design;
    size_t rows, *row;  /* the candidates that are kept up to date */
    double *covariance; /* [candidate][point] */
    double *variance;   /* [point] */
    double *work;       /* [point] */
    bool *measured;     /* [candidate] */
    int *crowding;      /* [candidate]: how many measured ones lie within `spacing` */
    double spacing;
} DesignState;

static double *covariance_row(const DesignState *state, size_t candidate)
{
    return state->covariance + candidate * state->design->points;
}

static void forget_measurements(DesignState *state)
{
    const Design *design = state->design;
    for (const size_t *row = state->row; row < state->row + state->rows; row++) {
        memcpy(covariance_row(state, *row), design->covariance + *row * design->points,
               design->points * sizeof(double));
        state->measured[*row] = false;
        state->crowding[*row] = 0;
    }
    cblas_dcopy(design->points, design->covariance, design->points + 1, state->variance, 1);
}

/* A measurement lowers the covariance of a and b by this times each one's covariance with it. With the sign
 * of the noise reversed, the same update takes a measurement back. */
static double update_rate(const DesignState *state, size_t candidate, int sign)
{
    double variance = state->variance[candidate] + sign * state->design->noise[candidate];
    return sign * variance > DBL_MIN ? 1 / variance : 0;
}

static bool are_close(const DesignState *state, size_t a, size_t b)
{
    const Design *design = state->design;
    double squares = 0;
    for (size_t input = 0; input < design->inputs; input++)
        squares += pow(design->unit[input][a] - design->unit[input][b], 2);
    return squares < state->spacing * state->spacing;
}

static void update(DesignState *state, size_t candidate, int sign)
{
    assert(state->measured[candidate] == (sign < 0));
    size_t points = state->design->points;
    double rate = update_rate(state, candidate, sign);
    const double *with = memcpy(state->work, covariance_row(state, candidate), points * sizeof *with);
    for (size_t point = 0; point < points; point++)
        state->variance[point] -= rate * with[point] * with[point];
    for (const size_t *row = state->row; row < state->row + state->rows; row++) {
        cblas_daxpy(points, -rate * with[*row], with, 1, covariance_row(state, *row), 1);
        state->crowding[*row] += sign * are_close(state, candidate, *row);
    }
    state->measured[candidate] = sign > 0;
}

/* The weighted sum of the deviations, after an update by `with` at `rate`. */
VECTOR_CLONES static double deviation_after(const DesignState *state, const double *with, double rate)
{
    const double *weight = state->design->weight, *variance = state->variance;
    size_t points = state->design->points;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t point = 0; point < points; point++) {
        double left = variance[point] - rate * with[point] * with[point];
        sum += weight[point] * sqrt(left > 0 ? left : 0);
    }
    return sum;
}

static double deviation(const DesignState *state)
{
    return deviation_after(state, state->variance, 0);
}

/* Measures the best candidate that is left. A crowded one is taken only if all are. */
static size_t measure_best(DesignState *state)
{
    size_t best = SIZE_MAX;
    double lowest = INFINITY;
    for (int crowded = 0; crowded < 2 && best == SIZE_MAX; crowded++) {
        for (const size_t *row = state->row; row < state->row + state->rows; row++) {
            if (state->measured[*row] || (state->crowding[*row] > 0) != crowded)
                continue;
            double after = deviation_after(state, covariance_row(state, *row), update_rate(state, *row, 1));
            if (best == SIZE_MAX || after < lowest) {
                lowest = after;
                best = *row;
            }
        }
    }
    assert(best != SIZE_MAX);
    update(state, best, 1);
    return best;
}

static void pick_greedily(DesignState *state, size_t count, Pick *picks, const Context *context)
{
    forget_measurements(state);
    double at_first = deviation(state), before = at_first;
    for (Pick *pick = picks; pick < picks + count && !context_cancelled(context); pick++) {
        pick->candidate = measure_best(state);
        double after = deviation(state);
        pick->gain = at_first > 0 ? fmax(before - after, 0) / at_first : 0;
        before = after;
    }
}

/* Offers each pick's place to all other candidates. */
static void exchange(DesignState *state, size_t count, Pick *picks, const Context *context)
{
    double round_work = (double)count * (double)state->rows * (double)state->design->points;
    bool changed = count > 1;
    for (int round = 1; changed && round <= MAX_ROUNDS && round * round_work <= MAX_EXCHANGE_WORK; round++) {
        changed = false;
        for (Pick *pick = picks; pick < picks + count && !context_cancelled(context); pick++) {
            size_t former = pick->candidate;
            update(state, former, -1);
            pick->candidate = measure_best(state);
            changed |= pick->candidate != former;
        }
    }
}

static double expected_error(const Design *design, const double *variance, size_t stride)
{
    double sum = 0;
    for (size_t point = 0; point < design->points; point++)
        sum += design->weight[point] * sqrt(fmax(variance[point * stride], 0) + design->noise[point]);
    return sqrt(M_2_PI) * sum; /* the mean size of a standard normal error */
}

double design_error(const Design *design)
{
    return expected_error(design, design->covariance, design->points + 1);
}

static int by_falling_gain(const void *a, const void *b)
{
    const Pick *left = a, *right = b;
    if (left->gain != right->gain)
        return left->gain < right->gain ? 1 : -1;
    return left->candidate < right->candidate ? -1 : 1;
}

/* Orders the picks so that one who stops early has measured the best of them. */
static void rank(DesignState *state, size_t count, Pick *picks)
{
    state->rows = count;
    state->spacing = 0;
    for (size_t i = 0; i < count; i++)
        state->row[i] = picks[i].candidate;
    pick_greedily(state, count, picks, &(Context){0});
    qsort(picks, count, sizeof *picks, by_falling_gain); /* a later pick can profit from those before it */
    forget_measurements(state);
    for (Pick *pick = picks; pick < picks + count; pick++) {
        update(state, pick->candidate, 1);
        pick->error = expected_error(state->design, state->variance, 1);
    }
}

bool design_choose(const Design *design, size_t count, Pick *picks, const Context *context, Fault *fault)
{
    assert(count <= design->candidates && design->candidates <= design->points);
    SCRATCH(scratch);
    DesignState state = {
        .design = design,
        .rows = design->candidates,
        .row = ARENA_UNSET(&scratch, size_t, design->candidates),
        .covariance = ARENA_UNSET(&scratch, double, (design->candidates * design->points)),
        .variance = ARENA_UNSET(&scratch, double, design->points),
        .work = ARENA_UNSET(&scratch, double, design->points),
        .measured = ARENA_UNSET(&scratch, bool, design->candidates),
        .crowding = ARENA_UNSET(&scratch, int, design->candidates),
        .spacing = MIN_SPACING * pow((double)count, -1 / fmax((double)design->inputs, 1)),
    };
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t candidate = 0; candidate < design->candidates; candidate++)
        state.row[candidate] = candidate;
    pick_greedily(&state, count, picks, context);
    exchange(&state, count, picks, context);
    if (!context_proceed(context, fault))
        return false;
    rank(&state, count, picks);
    return true;
}
