#include "engine/suggest/doubt.h"

#include "base/vector.h"
#include "engine/model/points.h"

#include <cblas.h>
#include <float.h>

static const double CLOSE_CORRELATION = 0.85;

VECTOR_CLONES static void square_distances(const Points *from, size_t row, const Points *to, double *squares)
{
    for (size_t j = 0; j < to->rows; j++)
        squares[j] = 0;
    for (size_t input = 0; input < from->inputs; input++) {
        const double here = from->unit[input][row], *there = to->unit[input];
#pragma omp simd
        for (size_t j = 0; j < to->rows; j++)
            squares[j] += (here - there[j]) * (here - there[j]);
    }
}

static bool find_distances(Doubt *doubt, const Model *model, const Points *places, const Query *query,
                           Arena *scratch)
{
    Points measured;
    double *squares = ARENA_UNSET(scratch, double, doubt->count);
    if (!model_points(model, query, scratch, &measured) || scratch->failed)
        return false;
    for (size_t i = 0; i < doubt->count; i++) {
        square_distances(places, i, places, doubt->pair + i * doubt->count);
        doubt->square[i] = places->inputs; /* the diagonal of the measured ranges */
    }
    for (size_t row = 0; row < measured.rows; row++) {
        square_distances(&measured, row, places, squares);
        for (size_t i = 0; i < doubt->count; i++)
            doubt->square[i] = squares[i] < doubt->square[i] ? squares[i] : doubt->square[i];
    }
    return true;
}

/* Errors of BSFC count in proportion, and not at all where there is none. */
static bool make_weights_relative(Doubt *doubt, const Model *model, const Query *places, Arena *scratch)
{
    double *bsfc = ARENA_UNSET(scratch, double, doubt->count);
    Fault fault = {0};
    if (!bsfc || !model_predict(model, places, &(Predictions){.value = bsfc}, &(Context){0}, &fault))
        return false;
    for (size_t i = 0; i < doubt->count; i++) {
        double y = model_is_fuel(model) ? bsfc[i] * query_load(model_domain(model), places, i,
                                                               domain_linear_form(model_domain(model)))
                                        : bsfc[i];
        doubt->weight[i] = y > 0 ? doubt->weight[i] / y : 0;
    }
    return true;
}

bool doubt_init(Doubt *doubt, const Model *model, const Query *places, double *weight, const Query *measured,
                Arena *arena)
{
    SCRATCH(scratch);
    size_t count = places->rows;
    *doubt = (Doubt){.count = count,
                     .is_distance = !model_method(model)->covariance,
                     .weight = weight,
                     .square = ARENA_UNSET(arena, double, count),
                     .noise = ARENA_UNSET(arena, double, count),
                     .pair = ARENA_UNSET(arena, double, (count * count))};
    Points points;
    if (arena->failed || !model_points(model, places, &scratch, &points))
        return false;
    if (!model_method(model)->covariance)
        return find_distances(doubt, model, &points, measured, &scratch);
    if (!model_method(model)->covariance(model_state(model), &points, &points, doubt->pair, doubt->noise,
                                         &scratch))
        return false;
    for (size_t i = 0; i < count; i++)
        doubt->square[i] = fmax(doubt->pair[i * count + i], 0);
    return !model_response(model, 0)->is_bsfc || make_weights_relative(doubt, model, places, &scratch);
}

double doubt_total(const Doubt *doubt)
{
    double total = 0;
    for (size_t i = 0; i < doubt->count; i++)
        total += doubt->weight[i] * sqrt(doubt->square[i]);
    return total;
}

/* How much a place's variance falls, for each squared covariance with a measured one. */
static double learning_rate(const Doubt *doubt, size_t measured)
{
    double variance = doubt->square[measured] + doubt->noise[measured];
    return variance > DBL_MIN ? 1 / variance : 0;
}

ALWAYS_INLINE double square_after(bool is_distance, double square, double pair, double rate)
{
    double after = is_distance ? (pair < square ? pair : square) : square - rate * pair * pair;
    return after > 0 ? after : 0;
}

VECTOR_CLONES double doubt_after(const Doubt *doubt, size_t place)
{
    const double *pair = doubt->pair + place * doubt->count, *weight = doubt->weight, *square = doubt->square;
    bool is_distance = doubt->is_distance;
    double rate = is_distance ? 0 : learning_rate(doubt, place), total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < doubt->count; i++)
        total += weight[i] * sqrt(square_after(is_distance, square[i], pair[i], rate));
    return total;
}

bool doubt_is_shared(const Doubt *doubt, size_t a, size_t b)
{
    return !doubt->is_distance &&
           doubt->pair[a * doubt->count + b] > CLOSE_CORRELATION * sqrt(doubt->square[a] * doubt->square[b]);
}

void doubt_measure(Doubt *doubt, size_t place)
{
    size_t count = doubt->count;
    const double *pair = doubt->pair + place * count;
    double rate = doubt->is_distance ? 0 : learning_rate(doubt, place);
    for (size_t i = 0; i < count; i++) {
        doubt->square[i] = square_after(doubt->is_distance, doubt->square[i], pair[i], rate);
        /* A place is measured only once, so its own row is not needed again. */
        if (!doubt->is_distance && i != place)
            cblas_daxpy(count, -rate * pair[i], pair, 1, doubt->pair + i * count, 1);
    }
}
