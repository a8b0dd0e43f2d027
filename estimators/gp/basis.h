/* What a Gaussian process knows of a point: features, which are numbers that follow from its inputs alone.
 * The caller defines them as formulas. A model stores those, so it depends on no compiled constant. */
#pragma once

#include "estimators/method.h"

enum {
    MAX_TERMS = 1200,
    MAX_FEATURES = 8 + 5 * MAX_INPUTS,
    MAX_TRENDS = 16 + 2 * MAX_INPUTS,
    LANES = 8, /* doubles in the widest vector */
};

/* The features that every basis starts with. */
enum {
    FEATURE_MAGNITUDE, /* the rough size of a value here, which errors are relative to */
    FEATURE_MEAN,      /* the prior mean */
    FEATURE_ONE,       /* this and the rest are what a kernel's hyperparameters multiply */
};

/* What a term computes, of the earlier terms a and b and the constants p and q. */
typedef enum {
    TERM_INPUT,     /* input a, as measured */
    TERM_UNIT,      /* input a, with the training range scaled to 0..1 */
    TERM_COVARIATE, /* covariate a, or 0 if the points have none */
    TERM_CONSTANT,  /* p */
    TERM_LINEAR,    /* p a + q */
    TERM_CLAMP,     /* a, kept from p to q */
    TERM_ABS,
    TERM_LOG,
    TERM_EXP,
    TERM_SUM,     /* a + p b */
    TERM_PRODUCT, /* a b */
} TermKind;

typedef uint16_t TermId;

typedef struct {
    uint16_t kind; /* a TermKind */
    TermId a, b;
    double p, q;
} Term;

typedef struct {
    size_t inputs;
    double offset, scale; /* the process models (y - offset) / scale */
    size_t terms, features, trends;
    Term term[MAX_TERMS];
    TermId feature[MAX_FEATURES];
    /* [feature]: the input along whose axis it measures distance, or NO_INPUT if it shapes an amplitude. */
    int32_t axis[MAX_FEATURES];
    TermId trend[MAX_TRENDS]; /* each has a coefficient with a standard normal prior */
} Basis;

TermId basis_add(Basis *basis, Term term);
void basis_archive(Basis *basis, size_t inputs, Archive *archive);

/* A basis, evaluated at some points. */
typedef struct {
    const Basis *basis;
    size_t rows, stride;
    double *values; /* [feature, then trend][stride] */
} FeatureMatrix;

/* Columns are padded to whole vectors, so that no loop has a scalar tail. */
static inline size_t padded(size_t count)
{
    return (count + LANES - 1) / LANES * LANES;
}

static inline double *feature_column(const FeatureMatrix *features, size_t feature)
{
    return features->values + feature * features->stride;
}

static inline double *trend_column(const FeatureMatrix *features, size_t trend)
{
    return feature_column(features, features->basis->features + trend);
}

/* These fail only when the arena does. */
bool features_at(FeatureMatrix *features, const Basis *basis, const Points *at, Arena *arena);
bool features_subset(FeatureMatrix *subset, const FeatureMatrix *all, const size_t *rows, size_t count,
                     Arena *arena);
void features_archive(FeatureMatrix *features, const Basis *basis, size_t max_rows, Archive *archive);
