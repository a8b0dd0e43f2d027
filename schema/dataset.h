/* A data set: measurements in canonical units, with what is known of their engine. It never changes. */
#pragma once

#include "base/fault.h"
#include "engine/engine.h"
#include "schema/table.h"

typedef struct {
    char *name;
    /* Holds `source_line`, the columns that were read, and those of speed_rpm, torque_nm, power_kw, bmep_bar,
     * fuel_g_h and bsfc_g_kwh that follow from them. */
    Table *table;
    Engine engine;
    GStrv inputs;       /* what models use by default; NULL for a sweep of settings */
    GStrv settings;     /* of a sweep: the columns that explain the scatter among its repeats */
    bool inputs_chosen; /* by the user */
    Arena arena;        /* owns the engine's curves */
} Dataset;

void dataset_free(Dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)

size_t dataset_bytes(const Dataset *dataset);
/* NULL if memory ran out. */
GBytes *dataset_save(const Dataset *dataset);
/* Frees each column once it is saved, so that a large data set is never held twice. */
GBytes *dataset_save_and_free(Dataset *dataset);
Dataset *dataset_load(GBytes *bytes, Fault *fault);
/* A table by itself, such as a model's residuals. */
GBytes *table_save(const Table *table);
Table *table_load(GBytes *bytes, Fault *fault);

/* The form of the load that the file gave: torque before power before BMEP; INPUT_OTHER for none. */
InputKind dataset_load_form(const Dataset *dataset);
/* Whether a column is a measurement other than speed, load and fuel, and no counter or clock. */
bool dataset_may_be_setting(const Table *table, const Column *column);
/* What `inputs=all` means: speed, the load that was given, and every possible setting, as far as they vary.
 */
GStrv dataset_all_inputs(const Dataset *dataset);

/* `count` rows, evenly spread over the `span` rows from `first` on. Quantities that are unknown are null. */
Table *dataset_points(const Dataset *dataset, size_t first, size_t span, size_t count);

/* From a canonical column name to its role, and back (NULL for INPUT_OTHER). */
InputKind input_kind_of(const char *name);
const char *input_kind_name(InputKind kind);
