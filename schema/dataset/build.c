/* From a table as it was read, and the options beside it, to a data set. */
#include "estimators/method.h"
#include "schema/dataset/internal.h"

#include <math.h>

static Curve copy_curve(const Curve *curve, Arena *arena)
{
    Curve copy = curve_with_room(curve->count, arena);
    for (size_t i = 0; i < curve->count && !arena->failed; i++)
        curve_append(&copy, curve->speed_rpm[i], curve->torque_nm[i]);
    return copy;
}

static Facts read_facts(Fields *fields, const Facts *known)
{
    Facts facts = {
        .displacement_l = fields_number(fields, "displacement_l", known->displacement_l, 1e-4, 1e5),
        .strokes = fields_number(fields, "strokes", known->strokes, 2, 4),
        .idle_rpm = fields_number(fields, "idle_rpm", known->idle_rpm, 1, 1e6),
        .fuel_density_kg_l = fields_number(fields, "fuel_density_kg_l", known->fuel_density_kg_l, 1e-5, 2),
        .fuel_lhv_mj_kg = fields_number(fields, "fuel_lhv_mj_kg", known->fuel_lhv_mj_kg, 1, 150),
    };
    Engine now = engine_of(&facts), before = engine_of(known);
    if (now.strokes != 2 && now.strokes != 4)
        fields_refuse(fields, "strokes", "must be 2 or 4.");
    if (!isnan(before.displacement_l) &&
        (now.displacement_l != before.displacement_l || now.strokes != before.strokes))
        fields_refuse(fields, "extends", "names a data set of another engine, with %g L and %g strokes.",
                      before.displacement_l, before.strokes);
    return facts;
}

Dataset *dataset_begin(Fields *fields, const Dataset *base)
{
    Dataset *dataset = dataset_new();
    Facts facts = read_facts(fields, base ? &dataset_part(base, base->parts->len - 1)->facts
                                          : &(Facts){NAN, NAN, NAN, NAN, NAN});
    dataset->name = g_strdup(fields_text(fields, "name", base ? base->name : NULL));
    dataset->engine = engine_of(&facts);
    dataset->stated_inputs = fields_names(fields, "inputs", MAX_INPUTS);
    for (size_t i = 0; base && i < base->parts->len; i++) {
        DatasetPart part = {table_view(dataset_part(base, i)->measured), dataset_part(base, i)->facts};
        part.facts.displacement_l = facts.displacement_l;
        part.facts.strokes = facts.strokes;
        g_array_append_val(dataset->parts, part);
    }
    g_array_append_vals(dataset->parts, &(DatasetPart){.facts = facts}, 1);
    if (base) {
        dataset->engine.full_load = copy_curve(&base->engine.full_load, &dataset->arena);
        dataset->engine.motoring = copy_curve(&base->engine.motoring, &dataset->arena);
    }
    if (dataset->arena.failed)
        fault_no_memory(fields->fault);
    return dataset;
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
    const double *speed = values_of(table, QUANTITY_SPEED), *torque = values_of(table, QUANTITY_TORQUE);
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

bool dataset_finish(Dataset *dataset, Table *measured, const Dataset *base, Report *report)
{
    DatasetPart *last = dataset_part(dataset, dataset->parts->len - 1);
    last->measured = measured;
    if (!dataset->stated_inputs && base && base->stated_inputs)
        dataset->stated_inputs = g_strdupv(base->inputs);
    char *const *inputs = dataset->stated_inputs;
    if (inputs)
        dataset->inputs = asks_for_all(inputs) ? g_new0(char *, 1) : resolve_headers(measured, inputs);

    g_auto(Report) repeated = report_new(report->fault);
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    for (size_t i = 0; i + 1 < dataset->parts->len; i++)
        g_ptr_array_add(tables, derive_part(dataset_part(dataset, i), &repeated));
    Table *table = check_part(last, dataset->inputs, base ? base->table->rows : 0, report);
    g_ptr_array_add(tables, table);
    if (!table || (base && !check_extension(table, base, dataset->inputs, report)) ||
        !derive_dataset(dataset, tables, report->fault))
        return false;
    roles_find(dataset->table);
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
