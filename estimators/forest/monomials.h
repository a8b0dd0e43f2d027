/* A forest's features: the monomials of the raw inputs up to some degree, without the constant, on which
 * no tree can split. */
#pragma once

#include "estimators/forest/key.h"
#include "estimators/method.h"
#include "estimators/products.h"

enum { MAX_FEATURES = 256, MAX_FOREST_DEGREE = 12 };

typedef struct {
    size_t inputs, degree, count;
    /* Scaling an input moves no split, and keeps high powers within a float's range. */
    double scale[MAX_INPUTS];
    Product product[MAX_FEATURES];
} Monomials;

Monomials monomials_for(const Points *points, size_t degree);
/* Writes monomial k of a row to features[k * stride]. */
void monomials_evaluate(const Monomials *monomials, const Points *points, size_t row, Key *features,
                        size_t stride);
void monomials_archive(Monomials *monomials, size_t inputs, Archive *archive);
