/* A random forest: the fitted state of `rf` and `rf_pso`. Tree t draws from stream t of the context's
 * seed, whichever thread grows it. */
#pragma once

#include "estimators/forest/builder.h"

enum { MAX_TREES = 10000 };

typedef struct {
    FeatureMap map;
    size_t trees;
    Tree *tree;
} Forest;

/* How many of the features a split tries: at least one. */
size_t forest_features_tried(size_t features, double fraction);
Cost forest_cost(size_t rows, size_t trees, const TreeRules *rules);

/* Grows `forest->trees` trees into the fit's arena, and notes their size. */
bool forest_grow(Forest *forest, const SortedFeatures *features, const TreeRules *rules, const Fit *fit,
                 Fault *fault);
/* The mean squared error of the forest that `forest_grow` would make, without keeping it: over all trees,
 * or for each row over the trees that did not draw it. */
bool forest_error(const SortedFeatures *features, const TreeRules *rules, size_t trees, bool out_of_bag,
                  const Context *context, double *error, Fault *fault);

/* As in Method. */
bool forest_check(const Samples *samples, const Params *params, Fault *fault);
bool forest_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch);
double forest_predict_seconds(const void *state, bool margin);
void forest_archive(void *state, size_t inputs, Archive *archive);
