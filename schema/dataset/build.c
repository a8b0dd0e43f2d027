#include "schema/dataset/build.h"

#include "estimators/method.h"
#include "schema/quantity.h"

#include <math.h>

static const Engine default_engine = {
    .displacement_l = NAN,
    .strokes = 4,
    .fuel_density_kg_l = NAN,
    .fuel_lhv_mj_kg = 42.7,
    .idle_rpm = NAN,
};

/* NaN if the engine never turns. */
static double lowest_speed(const Table *table)
{
    const double *speed = table_numbers(table, input_kind_name(INPUT_SPEED));
    double lowest = INFINITY;
    for (size_t row = 0; speed && row < table->rows; row++)
        lowest = speed[row] > 0 && speed[row] < lowest ? speed[row] : lowest;
    return isinf(lowest) ? NAN : lowest;
}

static Curve copy_curve(const Curve *curve, Arena *arena)
{
    Curve copy = {curve->count, ARENA_UNSET(arena, double, curve->count),
                  ARENA_UNSET(arena, double, curve->count)};
    for (size_t i = 0; i < curve->count && !arena->failed; i++) {
        copy.speed_rpm[i] = curve->speed_rpm[i];
        copy.torque_nm[i] = curve->torque_nm[i];
    }
    return copy;
}

Dataset *dataset_begin(Fields *fields, const Dataset *base)
{
    const Engine *known = base ? &base->engine : &default_engine;
    bool idle_stated = base && known->idle_rpm != lowest_speed(base->table);
    Dataset *dataset = g_new0(Dataset, 1);
    Engine *engine = &dataset->engine;
    dataset->name = g_strdup(fields_text(fields, "name", base ? base->name : NULL));
    engine->displacement_l = fields_number(fields, "displacement_l", known->displacement_l, 1e-4, 1e5);
    engine->strokes = fields_number(fields, "strokes", known->strokes, 2, 4);
    engine->fuel_density_kg_l = fields_number(fields, "fuel_density_kg_l", known->fuel_density_kg_l, 1e-5, 2);
    engine->fuel_lhv_mj_kg = fields_number(fields, "fuel_lhv_mj_kg", known->fuel_lhv_mj_kg, 1, 150);
    engine->idle_rpm = fields_number(fields, "idle_rpm", idle_stated ? known->idle_rpm : NAN, 1, 1e6);
    engine->full_load = copy_curve(&known->full_load, &dataset->arena);
    engine->motoring = copy_curve(&known->motoring, &dataset->arena);

    if (dataset->arena.failed)
        fault_no_memory(fields->fault);
    if (engine->strokes != 2 && engine->strokes != 4)
        fields_refuse(fields, "strokes", "must be 2 or 4.");
    if (!isnan(known->displacement_l) &&
        (engine->displacement_l != known->displacement_l || engine->strokes != known->strokes))
        fields_refuse(fields, "extends", "names a data set of another engine, with %g L and %g strokes.",
                      known->displacement_l, known->strokes);
    return dataset;
}

/* The rows of both, with null where only one has the column. */
static Table *concatenate(const Table *first, const Table *second, Fault *fault)
{
    size_t columns = first->columns->len;
    for (size_t i = 0; i < second->columns->len; i++)
        columns += !table_find(first, table_column(second, i)->name);
    if (!table_check_size(first->rows + second->rows, columns, fault))
        return NULL;
    Table *both = table_new(first->rows + second->rows);
    for (int part = 0; part < 2; part++) {
        const Table *table = part == 0 ? first : second;
        for (size_t i = 0; i < table->columns->len; i++) {
            const Column *from = table_column(table, i);
            Column *to = table_find(both, from->name);
            if (!to) {
                to = table_add(both, from->name, COLUMN_NUMBER);
                /* The first table's load stays the one that was given. */
                if (part == 0 || !kind_is_load(input_kind_of(from->name))) {
                    to->source = g_strdup(from->source);
                    to->source_unit = g_strdup(from->source_unit);
                }
            }
            memcpy(to->values + (part == 0 ? 0 : first->rows), from->values, table->rows * sizeof(double));
        }
    }
    return both;
}

static bool asks_for_all(char *const *inputs)
{
    return inputs && inputs[0] && !inputs[1] && g_str_equal(inputs[0], "all");
}

/* The user's inputs, with a header replaced by its column's name. */
static GStrv resolve_headers(const Table *table, char *const *inputs)
{
    GStrv names = g_strdupv((char **)inputs);
    for (char **name = names; *name; name++)
        for (size_t i = 0; i < table->columns->len && !table_find(table, *name); i++) {
            const Column *column = table_column(table, i);
            if (column->source && heading_is_called(column->source, *name)) {
                g_free(*name);
                *name = g_strdup(column->name);
            }
        }
    return names;
}

static bool check_inputs(const Dataset *dataset, Report *report)
{
    size_t count = g_strv_length(dataset->inputs), loads = 0;
    if (count == 0 || count > MAX_INPUTS)
        return report_refuse(report, "inputs", "There are %zu inputs. Name 1 to %d with inputs=.", count,
                             MAX_INPUTS);
    for (char **input = dataset->inputs; *input; input++) {
        const Column *column = table_find(dataset->table, *input);
        const char *reason = NULL;
        loads += kind_is_load(input_kind_of(*input));
        if (!column)
            reason = g_str_equal(*input, input_kind_name(INPUT_BMEP)) ? "needs displacement_l"
                                                                      : "is no column of numbers";
        else if (quantities[quantity_named(*input).quantity].family == FAMILY_FUEL)
            reason = "is what models predict";
        else if (g_strv_contains((const char *const *)input + 1, *input))
            reason = "is named twice";
        else if (loads > 1)
            reason = "is a second form of the load";
        if (reason)
            return report_refuse(report, "inputs", "The input \"%.100s\" %s. Change inputs=.", *input,
                                 reason);
    }
    return true;
}

/* Speed and the load, less any that never varies; none for a sweep of settings. */
static void choose_default_inputs(Dataset *dataset, Report *report)
{
    const char *const names[] = {input_kind_name(INPUT_SPEED), input_kind_name(dataset_load_form(dataset))};
    if (!names[1])
        report_warn(report,
                    "No load column was found. If there is one, state it, such as col.torque_nm=HEADER.");
    if (!table_find(dataset->table, names[0]))
        report_warn(report, "No speed column was found. If there is one, state it: col.speed_rpm=HEADER.");
    dataset->settings = sweep_settings(dataset);
    if (dataset->settings) {
        g_autofree char *list = g_strjoinv(", ", dataset->settings);
        report_warn(report,
                    "This is a sweep of settings: at equal speed and load, BSFC depends on %s. Choose a "
                    "model's inputs, such as inputs=all.",
                    list);
        return;
    }
    g_autoptr(GStrvBuilder) inputs = g_strv_builder_new();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (column_varies(table_find(dataset->table, names[i]), dataset->table->rows))
            g_strv_builder_add(inputs, names[i]);
    dataset->inputs = g_strv_builder_end(inputs);
}

static void warn_above_full_load(const Dataset *dataset, Report *report)
{
    const Table *table = dataset->table;
    const double *speed = table_numbers(table, input_kind_name(INPUT_SPEED)),
                 *torque = table_numbers(table, input_kind_name(INPUT_TORQUE));
    const double *lines = table_numbers(table, "source_line"), margin = 1.25;
    Mentions above = {0};
    for (size_t row = 0; speed && torque && dataset->engine.full_load.count > 0 && row < table->rows; row++)
        if (torque[row] > margin * curve_torque_nm(&dataset->engine.full_load, speed[row]))
            mentions_add(&above, (size_t)lines[row], row + 1);
    report_mentions(report, &above, "Far above the full-load curve, whose unit may be wrong");
}

/* New rows are of use only if they have what the base's models take. */
static bool check_extension(const Table *table, const Dataset *base, char *const *inputs, Report *report)
{
    const char *const axes[] = {input_kind_name(INPUT_SPEED), input_kind_name(dataset_load_form(base)), NULL};
    for (const char *const *name = inputs ? (const char *const *)inputs : axes; *name; name++)
        if (table_find(base->table, *name) && !table_find(table, *name))
            return report_refuse(
                report, "extends",
                "The data set that is extended has %s, which the new rows lack. Add that column%s.", *name,
                kind_is_load(input_kind_of(*name)) ? ", or displacement_l to convert BMEP" : "");
    return true;
}

bool dataset_finish(Dataset *dataset, Table *table, const Dataset *base, char *const *inputs, Report *report)
{
    dataset->table = table;
    if (!inputs && base && base->inputs_chosen)
        inputs = base->inputs;
    dataset->inputs_chosen = inputs;
    if (inputs)
        dataset->inputs = asks_for_all(inputs) ? g_new0(char *, 1) : resolve_headers(table, inputs);
    if (!derive_quantities(table, &dataset->engine, dataset->inputs, base ? base->table->rows : 0, report))
        return false;
    if (base) {
        Table *both = check_extension(table, base, dataset->inputs, report)
                          ? concatenate(base->table, table, report->fault)
                          : NULL;
        if (!both)
            return false;
        table_free(table);
        dataset->table = both;
        derive_gaps(both, &dataset->engine);
    }
    if (isnan(dataset->engine.idle_rpm))
        dataset->engine.idle_rpm = lowest_speed(dataset->table);
    warn_above_full_load(dataset, report);

    if (!inputs) {
        choose_default_inputs(dataset, report);
        return true;
    }
    if (asks_for_all(inputs)) {
        g_strfreev(dataset->inputs);
        dataset->inputs = dataset_all_inputs(dataset);
    }
    return check_inputs(dataset, report);
}
