/* Points whose columns go by name, so that they can be put to any model that has no other inputs. */
#pragma once

#include "engine/answers/map.h"

typedef struct {
    size_t rows, count;
    const Input *input[MAX_NAMED + 2];
    double *x[MAX_NAMED + 2]; /* [column][row] */
} NamedPoints;

/* Appends a column with room for `capacity` rows. The caller checks the arena. */
void named_add(NamedPoints *points, const Input *input, size_t capacity, Arena *arena);
bool named_predict(const NamedPoints *points, const Model *model, const Predictions *out,
                   const Context *context, Fault *fault);
