/* What to train for one response, and how to validate it. */
#pragma once

#include "engine/model/model.h"

typedef enum {
    VALIDATE_NOT,
    VALIDATE_USUAL, /* leave-one-out where the method has it in closed form, else folds */
    VALIDATE_BY_LEVEL,
    VALIDATE_ON_OTHER,
} ValidationPlan;

typedef struct {
    Measurements data;
    const RowSet *rows; /* NULL means all */
    Recipe recipe;
    ValidationPlan plan;
    size_t by_input;    /* of VALIDATE_BY_LEVEL */
    Measurements other; /* of VALIDATE_ON_OTHER; it has the same inputs */
} Training;
