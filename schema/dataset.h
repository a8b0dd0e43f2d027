/* A data set: what was measured, what was stated about it, and the table that follows from the two. It never
 * changes. */
#pragma once

#include "engine/engine.h"
#include "schema/report.h"
#include "schema/table.h"

/* Marks the excluded rows among a data set's points, and again when those are uploaded. */
#define EXCLUDED_COLUMN "excluded"
/* Far above any engine in any unit, and far from overflow in a product of a few. */
#define LARGEST_VALUE 1e12
/* Of a data set, and of a model. Every list of those shows them. */
enum { MAX_EXCLUDED = 100000 };

/* What the user said of an engine and its bench. NaN was not stated. */
typedef struct {
    double displacement_l, strokes, idle_rpm, fuel_density_kg_l, fuel_lhv_mj_kg, cylinders;
    double rated_power_kw, reference_torque_nm; /* what 100 % of load is */
    double speed_rpm;                           /* of a table that has none */
    double correction_factor;                   /* the corrected load over the observed */
} Facts;

/* One upload. */
typedef struct {
    Table *measured; /* as it was read, in canonical units, with `source_line` */
    Facts facts;
    json_t *options; /* those of the reader */
    json_t *reading; /* what it reported: headers, samples, ignored_columns, dialect and warnings */
    bool is_new;     /* it was read just now, so its rows have no numbers yet */
} DatasetPart;

typedef struct {
    char *name;
    GArray *parts;                  /* of DatasetPart, oldest first */
    GStrv stated_inputs;            /* or NULL */
    GStrv stated_roles[ROLE_COUNT]; /* the names of columns, or NULL */
    GArray *stated_exclusions;      /* of double: row numbers, from 1 */
    Engine engine;                  /* its curves were stated; the rest is the parts' facts, or defaults */
    bool curve_is_bmep[2];          /* [is motoring]: so that it changes with the displacement */
    Arena arena;                    /* owns the curves */

    /* The rows of all parts, with those of torque_nm, power_kw, bmep_bar, fuel_g_h and bsfc_g_kwh that follow
     * from them. */
    Table *table;
    bool *excluded; /* [row], or NULL if none is */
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

/* Takes over what an archive has saved. Like the two that save, it gives NULL if memory ran out. */
GBytes *saved_bytes(const Archive *archive);
GBytes *dataset_save(const Dataset *dataset);
Dataset *dataset_load(GBytes *bytes, Fault *fault);
/* A table by itself, such as a model's residuals. */
GBytes *table_save(const Table *table);
Table *table_load(GBytes *bytes, Fault *fault);

/* What a column is to a model, as far as its name, its unit and its table tell. */
ColumnRole column_usual_role(const Table *table, const Column *column);
/* The form of the load that the file gave: torque before power before BMEP; INPUT_OTHER for none. */
InputKind dataset_load_form(const Dataset *dataset);
/* What `inputs=all` means: speed, the load that was given and the settings, as far as they vary. */
GStrv dataset_all_inputs(const Dataset *dataset);

/* The name of what models predict by default: BSFC, else the fuel flow, else the first response. */
const char *dataset_default_target(const Dataset *dataset);
/* Of the rows that are not `left_out`, which may be NULL; NaN if they are of different fuels. */
double dataset_heating_value(const Dataset *dataset, const bool *left_out);
json_t *column_levels_json(const Column *column, const ColumnLevels *levels);

/* `count` rows, evenly spread over the `span` rows from `first` on. Quantities that are unknown are null. */
Table *dataset_points(const Dataset *dataset, size_t first, size_t span, size_t count);

/* Whether the points use that name for what they say of a row, so that no measured column keeps it. */
bool name_is_reserved(const char *name);
/* Ends a sentence that starts with such a name. */
#define RESERVED_REASON                                                                                      \
    "is a name with which a data set numbers or marks its rows. Rename that column with col.NAME=HEADER"

/* From a canonical column name to what it is to the physics, and back (NULL for INPUT_OTHER). */
InputKind input_kind_of(const char *name);
const char *input_kind_name(InputKind kind);

/* Making one: begin; add curves, and a part or restatements; finish. */

/* An empty value takes a statement back. */
static inline bool json_is_empty_text(const json_t *value)
{
    return json_is_string(value) && json_string_length(value) == 0;
}

/* A data set with the engine's facts that the options state. It borrows the parts of `base`, which may be
 * NULL, and either `revises` them or adds one. Faults are left in `fields`. */
Dataset *dataset_begin(Fields *fields, const Dataset *base, bool revises);
/* Reads the options about its table: what loads and fuels refer to, the inputs, roles and exclusions. */
void dataset_take_choices(Dataset *dataset, Fields *fields, const Dataset *base);
/* Sets the full-load or the motoring curve from its table. A full-load table that has motoring torques too
 * sets both. A NULL table removes the curve. */
bool dataset_add_curve(Dataset *dataset, const Table *table, bool motoring, Report *report);
/* Takes over the table as the last part's, and the report's warnings with it. `options` are the reader's. */
void dataset_add_part(Dataset *dataset, Table *measured, json_t *options, Report *report);
/* Applies col.`name`=`header` to the stored columns, where there is no one file to read again. */
bool dataset_restate(Dataset *dataset, const char *name, const char *header, Report *report);
/* Checks the parts and derives the rest. Afterwards the report has the warnings of all. */
bool dataset_finish(Dataset *dataset, const Dataset *base, Report *report);

/* The reader's options for a revision: the part's, with these changes. An empty value takes one back. */
json_t *part_revised_options(const DatasetPart *part, json_t *changes);
/* How the parts were read, as options that name headers and not numbers, for a file that extends them. */
json_t *dataset_reading_options(const Dataset *dataset);

/* Its points, or null if it has none. */
json_t *curve_json(const Curve *curve);
/* What GET shows. */
json_t *dataset_document(const Dataset *dataset, const Report *report);
/* Release 1.0.0 kept how a file was read only in that document, from which this takes it. */
void dataset_recall_reading(Dataset *dataset, const json_t *document);
/* Every NAME with which col.NAME can state a quantity and its unit, and every ending that gives a name one.
 */
json_t *quantities_json(void);
json_t *suffixes_json(void);
