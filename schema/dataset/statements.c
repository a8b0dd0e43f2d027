/* What the user states about a data set, and how it passes to one that extends or revises it. */
#include "estimators/method.h"
#include "schema/dataset/internal.h"

#include <math.h>

/* How far a fact holds when a data set is extended. */
typedef enum {
    OF_ENGINE, /* for the earlier rows too */
    OF_BENCH,  /* for further rows, until it is stated anew */
    OF_DAY,    /* only for the rows that it came with */
} FactScope;

typedef struct {
    const char *name;
    size_t offset;
    double min, max;
    FactScope scope;
} FactOption;

#define FACT(member) #member, offsetof(Facts, member)
static const FactOption fact_options[] = {
    {FACT(displacement_l), 1e-4, 1e5, OF_ENGINE}, {FACT(strokes), 2, 4, OF_ENGINE},
    {FACT(idle_rpm), 1, 1e6, OF_ENGINE},          {FACT(fuel_density_kg_l), 1e-5, 2, OF_BENCH},
    {FACT(fuel_lhv_mj_kg), 1, 150, OF_BENCH},     {FACT(cylinders), 1, 64, OF_BENCH},
    {FACT(rated_power_kw), 1e-3, 1e6, OF_BENCH},  {FACT(reference_torque_nm), 1e-3, 1e8, OF_BENCH},
    {FACT(speed_rpm), 1, 1e6, OF_BENCH},          {FACT(correction_factor), 0.7, 1.4, OF_DAY},
};
/* The first so many make an Engine. The others say how to understand a table. */
enum { ENGINE_FACTS = 5 };
_Static_assert(COUNT_OF(fact_options) * sizeof(double) == sizeof(Facts), "every fact is an option");

static const char *const role_options[ROLE_COUNT] = {[ROLE_NOTE] = "notes",
                                                     [ROLE_SETTING] = "settings",
                                                     [ROLE_RESPONSE] = "responses",
                                                     [ROLE_GROUP] = "groups"};

static double *fact_in(Facts *facts, const FactOption *option)
{
    return (double *)((char *)facts + option->offset);
}

Facts facts_unstated(void)
{
    Facts facts;
    for (size_t i = 0; i < COUNT_OF(fact_options); i++)
        *fact_in(&facts, &fact_options[i]) = NAN;
    return facts;
}

static bool taken_back(Fields *fields, const char *name)
{
    return json_is_empty_text(fields_take(fields, name));
}

static void read_facts(Dataset *dataset, Fields *fields, size_t first, size_t end, bool revises)
{
    for (const FactOption *option = fact_options + first; option < fact_options + end; option++) {
        double *latest = fact_in(&last_part(dataset)->facts, option);
        if (!fields_take(fields, option->name)) {
            *latest = revises || option->scope != OF_DAY ? *latest : NAN;
            continue;
        }
        *latest = taken_back(fields, option->name)
                      ? NAN
                      : fields_number(fields, option->name, NAN, option->min, option->max);
        for (size_t i = 0; (revises || option->scope == OF_ENGINE) && i < dataset->parts->len; i++)
            *fact_in(&dataset_part(dataset, i)->facts, option) = *latest;
    }
    const Facts *facts = &last_part(dataset)->facts;
    if (facts->strokes > 2 && facts->strokes < 4)
        fields_refuse(fields, "strokes", "must be 2 or 4.");
    if (facts->cylinders > floor(facts->cylinders))
        fields_refuse(fields, "cylinders", "must be a whole number.");
}

/* A list replaces the earlier one, and takes its names out of the others. */
static void read_roles(Dataset *dataset, Fields *fields, const Dataset *base)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        const char *option = role_options[role];
        if (!option || !fields_take(fields, option))
            continue;
        GStrv names =
            taken_back(fields, option) ? g_new0(char *, 1) : fields_names(fields, option, MAX_TABLE_COLUMNS);
        dataset->stated_roles[role] = names;
        for (; names && *names; names++) {
            const Column *known = base ? column_called(base->table, *names) : NULL;
            if (!g_hash_table_add(named, known ? known->name : *names))
                fields_refuse(fields, option, "names \"%.100s\", which has a role already. Name it once.",
                              *names);
        }
    }
    for (size_t role = 0; base && role < ROLE_COUNT; role++) {
        g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
        for (char **name = base->stated_roles[role]; name && *name; name++)
            if (!g_hash_table_contains(named, *name))
                g_strv_builder_add(kept, *name);
        if (!dataset->stated_roles[role])
            dataset->stated_roles[role] = g_strv_builder_end(kept);
    }
}

/* Further rows must have the inputs that were chosen, so there "all" stays what it came to. A revision that
 * gives one of the inputs another role takes it out of them. */
static GStrv inherit_inputs(const Dataset *dataset, const Dataset *base, bool revises)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **name = revises ? base->stated_inputs : base->inputs; name && *name; name++) {
        const Column *column = table_find(base->table, *name);
        bool withdrawn = false;
        for (size_t role = 0; column && role < ROLE_COUNT; role++)
            for (char **other = dataset->stated_roles[role]; other && *other; other++)
                withdrawn |= role != ROLE_SETTING && role != column->role &&
                             column_called(base->table, *other) == column;
        if (!withdrawn)
            g_strv_builder_add(kept, *name);
    }
    return g_strv_builder_end(kept);
}

static void read_exclusions(Dataset *dataset, Fields *fields, const Dataset *base, bool revises)
{
    bool given = fields_take(fields, "exclude");
    if (base && !(given && revises))
        g_array_append_vals(dataset->stated_exclusions, base->stated_exclusions->data,
                            base->stated_exclusions->len);
    g_autoptr(GArray) rows = taken_back(fields, "exclude")
                                 ? NULL
                                 : fields_numbers(fields, "exclude", MAX_EXCLUDED, 1, MAX_TABLE_ROWS);
    if (rows)
        g_array_append_vals(dataset->stated_exclusions, rows->data, rows->len);
}

static void inherit_curves(Dataset *dataset, const Dataset *base)
{
    double per_bmep = engine_convert_load(&dataset->engine, NAN, 1, INPUT_BMEP, INPUT_TORQUE);
    double per_bmep_before = engine_convert_load(&base->engine, NAN, 1, INPUT_BMEP, INPUT_TORQUE);
    for (int motoring = 0; motoring < 2; motoring++) {
        const Curve *from = motoring ? &base->engine.motoring : &base->engine.full_load;
        Curve *to = motoring ? &dataset->engine.motoring : &dataset->engine.full_load;
        /* Without a displacement any more, its torques are all that is known. */
        dataset->curve_is_bmep[motoring] = base->curve_is_bmep[motoring] && !isnan(per_bmep);
        double scale = dataset->curve_is_bmep[motoring] ? per_bmep / per_bmep_before : 1;
        *to = curve_with_room(from->count, &dataset->arena);
        for (size_t i = 0; i < from->count && !dataset->arena.failed; i++)
            curve_append(to, from->speed_rpm[i], scale * from->torque_nm[i]);
    }
}

Dataset *dataset_begin(Fields *fields, const Dataset *base, bool revises)
{
    Dataset *dataset = dataset_new();
    for (size_t i = 0; base && i < base->parts->len; i++) {
        const DatasetPart *from = dataset_part(base, i);
        DatasetPart part = {table_view(from->measured), from->facts, json_deep_copy(from->options),
                            json_deep_copy(from->reading), false};
        g_array_append_val(dataset->parts, part);
    }
    if (!revises)
        g_array_append_vals(dataset->parts,
                            &(DatasetPart){.facts = base ? last_part(base)->facts : facts_unstated()}, 1);
    read_facts(dataset, fields, 0, ENGINE_FACTS, revises);
    dataset->engine = engine_of(&last_part(dataset)->facts);
    if (!base)
        return dataset;

    const Engine *now = &dataset->engine, *before = &base->engine;
    if (!revises && !isnan(before->displacement_l) &&
        (now->displacement_l != before->displacement_l || now->strokes != before->strokes))
        fields_refuse(fields, "extends",
                      "names a data set of another engine, with %g L and %g strokes. If those are wrong, "
                      "revise it first.",
                      before->displacement_l, before->strokes);
    inherit_curves(dataset, base);
    if (dataset->arena.failed)
        fault_no_memory(fields->fault);
    return dataset;
}

void dataset_take_choices(Dataset *dataset, Fields *fields, const Dataset *base)
{
    bool revises = base && base->parts->len == dataset->parts->len;
    read_facts(dataset, fields, ENGINE_FACTS, COUNT_OF(fact_options), revises);
    read_roles(dataset, fields, base);
    read_exclusions(dataset, fields, base, revises);
    if (fields_take(fields, "inputs"))
        dataset->stated_inputs =
            revises && taken_back(fields, "inputs") ? NULL : fields_names(fields, "inputs", MAX_INPUTS);
    else if (base && base->stated_inputs)
        dataset->stated_inputs = inherit_inputs(dataset, base, revises);
}

json_t *statements_json(const Dataset *dataset)
{
    DatasetPart *part = last_part(dataset);
    json_t *options = json_copy(part->options);
    for (const FactOption *option = fact_options; option < fact_options + COUNT_OF(fact_options); option++)
        if (!isnan(*fact_in(&part->facts, option)))
            json_object_set_new(options, option->name, json_real(*fact_in(&part->facts, option)));
    if (dataset->stated_inputs)
        json_object_set_new(options, "inputs", json_names_or_null(dataset->stated_inputs));
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (dataset->stated_roles[role] && dataset->stated_roles[role][0])
            json_object_set_new(options, role_options[role], json_names_or_null(dataset->stated_roles[role]));
    return options;
}

/* Why a column cannot have a role; NULL if it can. */
static const char *why_no_role(const Column *column, ColumnRole role)
{
    if (name_is_reserved(column->name))
        return RESERVED_REASON;
    if (role_is_fixed(column) && (role != ROLE_RESPONSE || input_kind_of(column->name)))
        return "is the speed, a load or the fuel";
    return column->texts && (role == ROLE_SETTING || role == ROLE_RESPONSE) ? "holds no numbers" : NULL;
}

bool resolve_roles(Dataset *dataset, const Table *table, const Dataset *base, Report *report)
{
    for (size_t role = 0; role < ROLE_COUNT; role++)
        for (char **name = dataset->stated_roles[role]; name && *name; name++) {
            const Column *column = column_called(table, *name);
            const Column *former = base ? column_called(base->table, *name) : NULL;
            /* A revision may have renamed it. */
            column = !column && former && former->source ? column_called(table, former->source) : column;
            column = column ? column : former;
            const char *reason = column                    ? why_no_role(column, role)
                                 : name_is_reserved(*name) ? RESERVED_REASON
                                                           : "is no column";
            if (reason)
                return report_refuse(report, role_options[role], "\"%.100s\" %s. Change %s=.", *name, reason,
                                     role_options[role]);
            g_free(*name);
            *name = g_strdup(column->name);
        }
    return true;
}
