/* Inputs that follow speed and load, as an engine's own control makes spark and cams do. Hulls would admit
 * a high load with the spark advance of another speed, so each gets a band of the values measured nearby. */
#pragma once

#include "engine/model/measured.h"

typedef struct {
    size_t count;
    size_t input[MAX_INPUTS];
    struct ValueBand *bands; /* [dependent input][cell of a lattice over speed and load] */
} DependentInputs;

/* Warns of those that it finds. Fails only for lack of memory. */
bool dependent_inputs_find(DependentInputs *dependent, const Measured *measured, Arena *arena, Notes *notes);
/* How far a point lies beyond the bands. Both are in shares of the inputs' measured ranges. */
double dependent_inputs_excess(const DependentInputs *dependent, const Domain *domain, const double *unit);
void dependent_inputs_archive(DependentInputs *dependent, size_t inputs, Archive *archive);
