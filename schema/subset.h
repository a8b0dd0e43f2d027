/* The rows of a data set that one model is of: those of one level of each group, less the excluded ones. */
#pragma once

#include "engine/model/measured.h"
#include "schema/dataset.h"

/* Starts zeroed. */
typedef struct {
    bool *left_out; /* [row], or NULL if none is */
    Engine engine;  /* with the heating value of these rows; NaN if they have several */
} Subset;

/* Reads `where`, and leaves out the `excluded` rows besides, which may be NULL. Refuses rows that span levels
 * of a group, unless `where` lists them or one of the inputs tells them apart. A data set that is only
 * `tested` on need not have the columns that `where` names. */
bool subset_read(Subset *subset, Fields *fields, const Dataset *dataset, char *const *inputs,
                 const bool *excluded, bool tested);
/* The measurements then borrow from the subset. */
void subset_apply(const Subset *subset, Measurements *data);
void subset_clear(Subset *subset);
