/* From the parts and what was stated to a finished data set. */
#include "estimators/method.h"
#include "schema/dataset/internal.h"

#include <math.h>

enum { MAX_PART_WARNINGS = 90 };

void dataset_add_part(Dataset *dataset, Table *measured, json_t *options, Report *report)
{
    DatasetPart *part = last_part(dataset);
    fill_fuel_labels(measured, report);
    check_marks(measured, report);
    table_free(part->measured);
    json_decref(part->options);
    json_decref(part->reading);
    *part = (DatasetPart){measured, part->facts, json_copy(options),
                          json_pack("{so so so so so}", "headers", json_copy(report->headers), "samples",
                                    json_copy(report->samples), "ignored_columns", json_copy(report->ignored),
                                    "dialect", json_copy(report->dialect), "warnings",
                                    json_copy(report->warnings)),
                          .is_new = true};
    json_array_clear(report->warnings);
}

/* The stated inputs, with each header, or name from before a revision, replaced by its column's name. */
static void resolve_inputs(Dataset *dataset, const Dataset *base)
{
    const Table *table = last_part(dataset)->measured;
    bool all = names_are_all(dataset->stated_inputs);
    for (char **name = dataset->stated_inputs; name && *name && !all; name++) {
        const Column *column = column_called(table, *name),
                     *former = base ? table_find(base->table, *name) : NULL;
        if (!column && former && former->source && !input_kind_of(*name))
            column = column_called(table, former->source);
        if (column) {
            g_free(*name);
            *name = g_strdup(column->name);
        }
    }
    dataset->inputs = all ? g_new0(char *, 1) : g_strdupv(dataset->stated_inputs);
}

static bool check_inputs(const Dataset *dataset, Report *report)
{
    size_t count = g_strv_length(dataset->inputs), loads = 0;
    if (count == 0 || count > MAX_INPUTS)
        return report_refuse(report, "inputs", "There are %zu inputs. Name 1 to %d with inputs=.", count,
                             MAX_INPUTS);
    for (char **input = dataset->inputs; *input; input++) {
        Meaning meaning = quantity_named(*input);
        Family family = meaning.claim == CLAIM_CANONICAL ? quantities[meaning.quantity].family : FAMILY_NONE;
        const char *reason = NULL;
        loads += family == FAMILY_LOAD;
        const Column *column = table_find(dataset->table, *input);
        if (name_is_reserved(*input) && !(column && column->source))
            return report_refuse(report, "inputs", "The input \"%s\" " RESERVED_REASON ".", *input);
        if (!table_numbers(dataset->table, *input))
            reason = g_str_equal(*input, input_kind_name(INPUT_BMEP)) ? "needs displacement_l"
                                                                      : "is no column of numbers";
        else if (family == FAMILY_FUEL && meaning.quantity != QUANTITY_FUEL_STROKE)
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
    const Column *axes[] = {column_of(dataset->table, QUANTITY_SPEED), given_load(dataset)};
    if (!axes[1])
        report_warn(report,
                    "No load column was found. If there is one, state it, such as col.torque_nm=HEADER.");
    if (!axes[0])
        report_warn(report, "No speed column was found. If there is one, state it: col.speed_rpm=HEADER; or "
                            "give the table's one speed as speed_rpm=.");
    if (dataset->settings) {
        g_autofree char *list = g_strjoinv(", ", dataset->settings);
        const char *target =
            column_of(dataset->table, QUANTITY_BSFC) ? "BSFC" : dataset_default_target(dataset);
        report_warn(report,
                    "This is a sweep of settings: at equal speed and load, %s depends on %s. Choose a "
                    "model's inputs, such as inputs=all.",
                    target, list);
        return;
    }
    g_autoptr(GStrvBuilder) inputs = g_strv_builder_new();
    for (size_t i = 0; i < COUNT_OF(axes); i++)
        if (axes[i] && column_varies(axes[i], dataset->table->rows))
            g_strv_builder_add(inputs, axes[i]->name);
    dataset->inputs = g_strv_builder_end(inputs);
}

/* New rows are of use only if they have what the base's models take. */
static bool check_extension(const Dataset *dataset, const Table *table, const Dataset *base, Report *report)
{
    const Column *load = given_load(base);
    const char *const axes[] = {input_kind_name(INPUT_SPEED), load ? load->name : NULL, NULL};
    for (const char *const *name = dataset->inputs ? (const char *const *)dataset->inputs : axes; *name;
         name++)
        if (table_find(base->table, *name) && !table_find(table, *name))
            return report_refuse(
                report, "extends",
                "The data set that is extended has %s, which the new rows lack. Add that column%s.", *name,
                kind_is_load(input_kind_of(*name)) ? ", or displacement_l to convert BMEP"
                : *name == axes[0]                 ? ", or their one speed as speed_rpm"
                                                   : "");
    return true;
}

/* Settles what a part that extends others takes from them. */
static void fit_to_earlier(DatasetPart *part, const Dataset *base, Report *report)
{
    for (size_t i = 0; i < part->measured->columns->len; i++) {
        Column *column = table_column(part->measured, i), *earlier = table_find(base->table, column->name);
        if (earlier && earlier->type != column->type)
            set_column_aside(part->measured, column, base->table);
    }
    if (part->facts.speed_rpm != last_part(base)->facts.speed_rpm)
        return;
    if (column_of(part->measured, QUANTITY_SPEED))
        part->facts.speed_rpm = NAN;
    else
        report_warn(report, "The rows were taken to be at %g r/min, like the earlier ones.",
                    part->facts.speed_rpm);
}

/* Refusals and warnings then speak of this part's file. */
static void report_on(Report *report, const DatasetPart *part)
{
    json_t *own[] = {report->headers, report->samples};
    const char *names[] = {"headers", "samples"};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        json_array_clear(own[i]);
        json_array_extend(own[i], json_object_get(part->reading, names[i]));
    }
    const char *format =
        json_string_value(json_object_get(json_object_get(part->reading, "dialect"), "format"));
    report->of_json = g_strcmp0(format, "json") == 0;
}

/* Moves the report's warnings to the end of a list. */
static void move_warnings(Report *report, json_t *list)
{
    json_array_extend(list, report->warnings);
    json_array_clear(report->warnings);
}

/* A part's table. Rows are left out once, so the part keeps those warnings; the others are added to
 * `warnings` each time. With `is_checked`, what is wrong is refused. */
static Table *finish_part(Dataset *dataset, DatasetPart *part, const Dataset *base, size_t rows_before,
                          bool is_checked, json_t *warnings, Report *report)
{
    report_on(report, part);
    json_t *kept = json_object_get(part->reading, "warnings");
    bool extends = base && rows_before > 0;
    if (part->is_new && extends)
        fit_to_earlier(part, base, report);
    move_warnings(report, kept);
    g_autoptr(Table) table = derive_part(part, &dataset->engine.full_load, report);
    roles_find(dataset, table);
    if (is_checked && !check_part(part, table, dataset->inputs, report))
        return NULL;
    g_autoptr(json_t) derived = json_array();
    move_warnings(report, derived);
    if (part->is_new && (!leave_out_rows(dataset, table, rows_before, report) ||
                         !take_exclusions(dataset, table, rows_before, extends ? NULL : base, report) ||
                         (extends && !check_extension(dataset, table, base, report))))
        return NULL;
    move_warnings(report, kept);
    if (!check_efficiency(part, table, rows_before, is_checked, report))
        return NULL;
    json_array_extend(warnings, kept);
    json_array_extend(warnings, derived);
    move_warnings(report, warnings);
    return g_steal_pointer(&table);
}

/* Lines are counted in each file, so a warning about a later one says which it is. */
static void gather_warnings(json_t *all, const json_t *warnings, size_t part)
{
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        json_array_append_new(
            all, part == 0 ? json_incref(warning)
                           : json_sprintf("In upload %zu: %s", part + 1, json_string_value(warning)));
    }
}

static bool finish_parts(Dataset *dataset, const Dataset *base, Report *report)
{
    bool revises = base && base->parts->len == dataset->parts->len;
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    g_autoptr(json_t) all = json_array();
    move_warnings(report, json_object_get(last_part(dataset)->reading, "warnings"));
    for (size_t i = 0, rows_before = 0; i < dataset->parts->len; i++) {
        DatasetPart *part = dataset_part(dataset, i);
        g_autoptr(json_t) warnings = json_array();
        Table *table =
            finish_part(dataset, part, base, rows_before, part->is_new || revises, warnings, report);
        if (!table)
            return false;
        g_ptr_array_add(tables, table);
        gather_warnings(all, warnings, i);
        rows_before += table->rows;
    }
    /* A report holds only so many, and the latest matter most. */
    for (size_t i = json_array_size(all) - MIN(json_array_size(all), MAX_PART_WARNINGS);
         i < json_array_size(all); i++)
        report_warn(report, "%s", json_string_value(json_array_get(all, i)));
    return derive_dataset(dataset, tables, report->fault);
}

static void warn_of_roles(const Dataset *dataset, Report *report)
{
    const Table *table = dataset->table;
    if (!column_of(table, QUANTITY_BSFC) && !column_of(table, QUANTITY_FUEL))
        report_warn(report,
                    "No BSFC or fuel flow column was found, so models predict %s. If there is one, state it, "
                    "such as col.fuel_kg_h=HEADER.",
                    dataset_default_target(dataset));
    for (size_t i = 0; i < table->columns->len; i++) {
        const Column *column = table_column(table, i);
        if (column->role == ROLE_GROUP && column != column_of(table, QUANTITY_HEATING_VALUE) &&
            !role_is_stated(dataset, column))
            report_warn(report,
                        "The measurements differ with %s, so a model is trained on one of its levels. Choose "
                        "it with \"where\".",
                        column->name);
    }
}

bool dataset_finish(Dataset *dataset, const Dataset *base, Report *report)
{
    const DatasetPart *last = last_part(dataset);
    if (!isnan(last->facts.speed_rpm) && column_of(last->measured, QUANTITY_SPEED) &&
        (!base || last->facts.speed_rpm != last_part(base)->facts.speed_rpm))
        return report_refuse(
            report, "speed_rpm",
            "The table has speeds of its own. Leave out speed_rpm=, which is for one that has none.");
    resolve_inputs(dataset, base);
    if (!resolve_roles(dataset, last->measured, base, report) || !finish_parts(dataset, base, report))
        return false;
    roles_find(dataset, dataset->table);
    dataset->settings = sweep_find(dataset);
    question_facts(dataset, report);
    warn_of_roles(dataset, report);
    if (!dataset->stated_inputs) {
        choose_default_inputs(dataset, report);
        return true;
    }
    g_clear_pointer(&dataset->settings, g_strfreev);
    if (names_are_all(dataset->stated_inputs)) {
        g_strfreev(dataset->inputs);
        dataset->inputs = dataset_all_inputs(dataset);
    }
    return check_inputs(dataset, report);
}
