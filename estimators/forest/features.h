/* A forest's features: the monomials of the raw inputs up to some degree, without the constant, on which no
 * tree can split. For training, each feature is sorted once, here, and never again. */
#pragma once

#include "estimators/method.h"
#include "estimators/monomials.h"

enum { MAX_FOREST_FEATURES = 256 /* a byte names one */, MAX_FOREST_DEGREE = 12 };

/* A feature's value, as the integer that sorts as its float does. Integers compare sooner, and
 * leave room above infinity for marking leaves. */
typedef int32_t FeatureKey;

typedef union {
    float value;
    int32_t bits;
} FloatBits;

static inline int32_t float_bits(float value)
{
    return (FloatBits){.value = value}.bits;
}

static inline float float_from_bits(int32_t bits)
{
    return (FloatBits){.bits = bits}.value;
}

enum { INFINITE_KEY = 0x7f800000 };

/* Both zeros give 0, and NaN counts as infinite. */
static inline FeatureKey key_of(float value)
{
    int32_t bits = float_bits(value), sign = bits >> 31;
    int32_t size = (bits & INT32_MAX) < INFINITE_KEY ? bits & INT32_MAX : INFINITE_KEY;
    return (size ^ sign) - sign;
}

static inline float key_value(FeatureKey key)
{
    int32_t sign = key >> 31;
    return float_from_bits(((key ^ sign) - sign) | (sign & INT32_MIN));
}

typedef struct {
    size_t inputs, degree, count;
    /* Scaling an input moves no split, and keeps high powers within a float's range. */
    double scale[MAX_INPUTS];
    Monomial product[MAX_FOREST_FEATURES];
} FeatureMap;

FeatureMap feature_map_for(const Points *points, size_t degree);
/* Writes monomial k of a row to features[k * stride]. */
void feature_map_apply(const FeatureMap *map, const Points *points, size_t row, FeatureKey *features,
                       size_t stride);
void feature_map_archive(FeatureMap *map, size_t inputs, Archive *archive);

/* A row in the low half, under its key in some feature, made unsigned. */
typedef uint64_t SortEntry;

static inline uint32_t entry_row(SortEntry entry)
{
    return (uint32_t)entry;
}

static inline bool entries_tie(SortEntry a, SortEntry b)
{
    return (a ^ b) >> 32 == 0;
}

typedef struct {
    size_t rows, count;
    const double *y;
    double y_centre, y_scale; /* (y - centre) × scale lies within -1..1 */
    FeatureKey *key;          /* [row][feature] */
    /* Features that rank the rows alike, as x and x² do, offer the same splits, so they share an order.
     * Orders are numbered by their first feature. */
    uint8_t order_of[MAX_FOREST_FEATURES];
    SortEntry *order[MAX_FOREST_FEATURES]; /* [order][rank] */
} SortedFeatures;

bool features_sort(SortedFeatures *features, const Samples *samples, const FeatureMap *map,
                   const Context *context, Arena *arena, Fault *fault);
/* How many orders the first `count` features have. */
size_t features_orders(const SortedFeatures *features, size_t count);
