#include "engine/suggest/uncertainty.h"

#include "base/vector.h"

#include <cblas.h>
#include <float.h>
#include <string.h>

static const double CLOSE_CORRELATION = 0.85;

/* In shares of the measured ranges. */
static void square_distances(const Domain *domain, const Query *from, size_t row, const Query *to,
                             double *squares)
{
    memset(squares, 0, to->rows * sizeof *squares);
    for (size_t input = 0; input < domain->inputs; input++) {
        double range = domain->max[input] - domain->min[input];
        for (size_t j = 0; range > 0 && j < to->rows; j++)
            squares[j] += pow((from->x[input][row] - to->x[input][j]) / range, 2);
    }
}

static void find_distances(Uncertainty *uncertainty, const Model *model, const Query *points)
{
    const Domain *domain = model_domain(model);
    const Query *measured = &model_training_points(model, 0)->at;
    for (size_t i = 0; i < uncertainty->count; i++) {
        square_distances(domain, points, i, points, uncertainty->pair + i * uncertainty->count);
        uncertainty->square[i] = domain->inputs; /* the diagonal of the measured ranges */
    }
    for (size_t row = 0; row < measured->rows; row++) {
        square_distances(domain, measured, row, points, uncertainty->noise);
        for (size_t i = 0; i < uncertainty->count; i++)
            uncertainty->square[i] = fmin(uncertainty->noise[i], uncertainty->square[i]);
    }
}

bool uncertainty_init(Uncertainty *uncertainty, const Model *model, const Query *points, double *weight,
                      Arena *arena, Fault *fault)
{
    size_t count = points->rows;
    *uncertainty = (Uncertainty){.count = count,
                                 .is_distance = !model_method(model)->covariance,
                                 .weight = weight,
                                 .square = ARENA_UNSET(arena, double, count),
                                 .noise = ARENA_UNSET(arena, double, count),
                                 .pair = ARENA_UNSET(arena, double, (count * count))};
    double *value = ARENA_UNSET(arena, double, count);
    if (arena->failed)
        return fault_no_memory(fault);
    if (uncertainty->is_distance) {
        find_distances(uncertainty, model, points);
        return true;
    }
    if (!model_covariance(model, 0, false, points, points, uncertainty->pair, uncertainty->noise, fault) ||
        !model_predict(model, points, &(Predictions){.value = value}, &(Context){0}, fault))
        return false;
    for (size_t i = 0; i < count; i++) {
        uncertainty->square[i] = fmax(uncertainty->pair[i * count + i], 0);
        /* Errors of BSFC count in proportion, and not at all where there is none. */
        if (model_response(model, 0)->is_bsfc)
            weight[i] = value[i] > 0 ? weight[i] / value[i] : 0;
    }
    return true;
}

double uncertainty_total(const Uncertainty *uncertainty)
{
    double total = 0;
    for (size_t i = 0; i < uncertainty->count; i++)
        total += uncertainty->weight[i] * sqrt(uncertainty->square[i]);
    return total;
}

/* How much a place's variance falls, for each squared covariance with a measured one. */
static double learning_rate(const Uncertainty *uncertainty, size_t measured)
{
    double variance = uncertainty->square[measured] + uncertainty->noise[measured];
    return variance > DBL_MIN ? 1 / variance : 0;
}

ALWAYS_INLINE double square_after(bool is_distance, double square, double pair, double rate)
{
    double after = is_distance ? (pair < square ? pair : square) : square - rate * pair * pair;
    return after > 0 ? after : 0;
}

VECTOR_CLONES double uncertainty_after(const Uncertainty *uncertainty, size_t point)
{
    const double *pair = uncertainty->pair + point * uncertainty->count, *weight = uncertainty->weight,
                 *square = uncertainty->square;
    bool is_distance = uncertainty->is_distance;
    double rate = is_distance ? 0 : learning_rate(uncertainty, point), total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < uncertainty->count; i++)
        total += weight[i] * sqrt(square_after(is_distance, square[i], pair[i], rate));
    return total;
}

bool uncertainty_is_shared(const Uncertainty *uncertainty, size_t a, size_t b)
{
    return !uncertainty->is_distance &&
           uncertainty->pair[a * uncertainty->count + b] >
               CLOSE_CORRELATION * sqrt(uncertainty->square[a] * uncertainty->square[b]);
}

void uncertainty_measure(Uncertainty *uncertainty, size_t point)
{
    size_t count = uncertainty->count;
    const double *pair = uncertainty->pair + point * count;
    double rate = uncertainty->is_distance ? 0 : learning_rate(uncertainty, point);
    for (size_t i = 0; i < count; i++) {
        uncertainty->square[i] =
            square_after(uncertainty->is_distance, uncertainty->square[i], pair[i], rate);
        /* A place is measured only once, so its own row is not needed again. */
        if (!uncertainty->is_distance && i != point)
            cblas_daxpy(count, -rate * pair[i], pair, 1, uncertainty->pair + i * count, 1);
    }
}
