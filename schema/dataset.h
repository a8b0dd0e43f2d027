/* A data set: what was measured, what was stated about it, and the table that follows from the two. It never
 * changes. */
#pragma once

#include "engine/engine.h"
#include "schema/report.h"
#include "schema/table.h"

/* What the user said of an engine and its bench. NaN was not stated. */
typedef struct {
    double displacement_l, strokes, idle_rpm, fuel_density_kg_l, fuel_lhv_mj_kg;
} Facts;

/* One upload. */
typedef struct {
    Table *measured; /* as it was read, in canonical units, with `source_line` */
    Facts facts;
} DatasetPart;

typedef struct {
    char *name;
    GArray *parts;       /* of DatasetPart, oldest first */
    GStrv stated_inputs; /* or NULL */
    Engine engine;       /* its curves were stated; the rest is the parts' facts, or defaults */
    Arena arena;         /* owns the curves */

    /* The rows of all parts, with those of torque_nm, power_kw, bmep_bar, fuel_g_h and bsfc_g_kwh that follow
     * from them. */
    Table *table;
    GStrv inputs;   /* what models use by default; NULL for a sweep of settings */
    GStrv settings; /* of a sweep: the columns that explain what speed and load do not */
} Dataset;

Dataset *dataset_new(void);
void dataset_free(Dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)

static inline DatasetPart *dataset_part(const Dataset *dataset, size_t index)
{
    return &g_array_index(dataset->parts, DatasetPart, index);
}

size_t dataset_bytes(const Dataset *dataset);
/* NULL if memory ran out. */
GBytes *dataset_save(const Dataset *dataset);
Dataset *dataset_load(GBytes *bytes, Fault *fault);
/* A table by itself, such as a model's residuals. */
GBytes *table_save(const Table *table);
Table *table_load(GBytes *bytes, Fault *fault);

/* The form of the load that the file gave: torque before power before BMEP; INPUT_OTHER for none. */
InputKind dataset_load_form(const Dataset *dataset);
/* What `inputs=all` means: speed, the load that was given and the settings, as far as they vary. */
GStrv dataset_all_inputs(const Dataset *dataset);

/* `count` rows, evenly spread over the `span` rows from `first` on. Quantities that are unknown are null. */
Table *dataset_points(const Dataset *dataset, size_t first, size_t span, size_t count);

/* From a canonical column name to what it is to the physics, and back (NULL for INPUT_OTHER). */
InputKind input_kind_of(const char *name);
const char *input_kind_name(InputKind kind);

/* Making one. */

/* A data set with what the options state, and a last part that has no rows yet. It borrows the parts of
 * `base`, which may be NULL. Faults are left in `fields`. */
Dataset *dataset_begin(Fields *fields, const Dataset *base);

/* Sets the full-load or the motoring curve from its table. A full-load table that has motoring torques too
 * sets both. */
bool dataset_add_curve(Dataset *dataset, const Table *table, bool motoring, Report *report);

/* Takes over the table as the last part's, checks it, and derives the rest. */
bool dataset_finish(Dataset *dataset, Table *measured, const Dataset *base, Report *report);

/* What GET shows. */
json_t *dataset_document(const Dataset *dataset, const Report *report);
