/* Works out the quantities that follow from what was measured. Where two disagree, the more directly
 * measured wins: torque over power and BMEP, fuel flow over BSFC. */
#include "schema/dataset/internal.h"

#include <math.h>

/* Rounding in a file stays under this share, or under this many kW or bar. */
static const double DISAGREEMENT = 0.02, LOAD_ROUNDING = 0.05;
/* Within 2 % of both petrol and diesel. */
static const double DEFAULT_LHV_MJ_KG = 42.7;

Column *first_of(const Table *table, Family family)
{
    for (QuantityId id = QUANTITY_SPEED; id < QUANTITY_COUNT; id++)
        if (quantities[id].family == family && column_of(table, id))
            return column_of(table, id);
    return NULL;
}

Engine engine_of(const Facts *facts)
{
    return (Engine){
        .displacement_l = facts->displacement_l,
        .strokes = isnan(facts->strokes) ? 4 : facts->strokes,
        .fuel_density_kg_l = facts->fuel_density_kg_l,
        .fuel_lhv_mj_kg = isnan(facts->fuel_lhv_mj_kg) ? DEFAULT_LHV_MJ_KG : facts->fuel_lhv_mj_kg,
        .idle_rpm = facts->idle_rpm,
    };
}

/* The values of a column, new if need be, which may be changed without touching a measurement. */
static double *own_values(Table *table, const char *name)
{
    Column *column = table_find(table, name);
    column = column ? column : table_add(table, name, COLUMN_NUMBER);
    column_own(column, table->rows);
    return column->values;
}

/* Turns volume flow into mass flow, or efficiency into BSFC, where the table has nothing better. */
static void convert_fuel(Table *table, const Engine *engine, Report *report)
{
    Column *volume = column_of(table, QUANTITY_FUEL_VOLUME),
           *efficiency = column_of(table, QUANTITY_EFFICIENCY);
    Column *column = volume && !isnan(engine->fuel_density_kg_l) ? volume : efficiency;
    if (!column || column_of(table, QUANTITY_FUEL) ||
        (column == efficiency && column_of(table, QUANTITY_BSFC)))
        return;
    double *values = own_values(table, column->name);
    for (size_t row = 0; row < table->rows; row++)
        values[row] = column == volume ? values[row] * 1000 * engine->fuel_density_kg_l
                                       : engine_efficiency(engine, values[row] / 100);
    g_free(column->name);
    column->name = g_strdup(quantities[column == volume ? QUANTITY_FUEL : QUANTITY_BSFC].name);
    if (column == efficiency)
        report_warn(report, "BSFC follows from \"%.60s\" with a heating value of %g MJ/kg (fuel_lhv_mj_kg).",
                    column->source, engine->fuel_lhv_mj_kg);
}

static bool disagree(double stated, double derived)
{
    return fabs(stated - derived) > DISAGREEMENT * fabs(derived);
}

/* Fills the gaps in one form of the load from another, which also overrules it if `overruled` is given. */
static void convert_load(Table *table, const Engine *engine, InputKind from, InputKind to,
                         Mentions *overruled)
{
    const double *given = table_numbers(table, input_kind_name(from)),
                 *speed = values_of(table, QUANTITY_SPEED);
    if (!given || isnan(engine_convert_load(engine, speed ? 1 : NAN, 1, from, to)))
        return;
    const double *lines = table_numbers(table, "source_line");
    double *wanted = own_values(table, input_kind_name(to));
    for (size_t row = 0; row < table->rows; row++) {
        if (isnan(given[row]) || (!overruled && !isnan(wanted[row])))
            continue;
        double load =
            given[row] == 0 ? 0 : engine_convert_load(engine, speed ? speed[row] : NAN, given[row], from, to);
        if (!(fabs(load) <= LARGEST_VALUE))
            continue;
        if (overruled && disagree(wanted[row], load) && fabs(wanted[row] - load) > LOAD_ROUNDING)
            mentions_add(overruled, (size_t)lines[row], 0);
        /* A load that torque was derived from comes back with a rounding error. */
        if (!(fabs(wanted[row] - load) <= 1e-12 * fabs(load)))
            wanted[row] = load;
    }
}

static void derive_loads(Table *table, const Engine *engine, Report *report)
{
    Mentions power = {0}, bmep = {0};
    convert_load(table, engine, INPUT_POWER, INPUT_TORQUE, NULL);
    convert_load(table, engine, INPUT_BMEP, INPUT_TORQUE, NULL);
    convert_load(table, engine, INPUT_TORQUE, INPUT_POWER, &power);
    convert_load(table, engine, INPUT_TORQUE, INPUT_BMEP, &bmep);
    report_mentions(report, &power, "The power disagrees with speed × torque, so torque was used");
    report_mentions(report, &bmep, "The BMEP disagrees with torque and displacement_l, so torque was used");
}

/* Leaves BSFC only where there are load and fuel. */
static void derive_fuel(Table *table, Report *report)
{
    const double *power = values_of(table, QUANTITY_POWER), *speed = values_of(table, QUANTITY_SPEED);
    const double *lines = table_numbers(table, "source_line");
    const Column *load = first_of(table, FAMILY_LOAD);
    double *fuel =
        power || values_of(table, QUANTITY_FUEL) ? own_values(table, quantities[QUANTITY_FUEL].name) : NULL;
    double *bsfc = own_values(table, quantities[QUANTITY_BSFC].name);
    Mentions overruled = {0}, negative = {0}, dry = {0};
    for (size_t row = 0; row < table->rows; row++) {
        bool idle = row_is_idle(speed, load, row);
        if (fuel && fuel[row] < 0) {
            mentions_add(&negative, (size_t)lines[row], 0);
            fuel[row] = 0;
        }
        if (idle || !(bsfc[row] > 0 && bsfc[row] <= LARGEST_VALUE))
            bsfc[row] = NAN;
        if (idle || !power || !fuel)
            continue;
        double derived = fuel[row] / power[row];
        if (isnan(fuel[row])) {
            fuel[row] = bsfc[row] * power[row];
        } else if (fuel[row] == 0 || derived > LARGEST_VALUE) {
            mentions_add(&dry, (size_t)lines[row], 0);
            bsfc[row] = NAN;
        } else if (isnan(bsfc[row]) || disagree(bsfc[row], derived)) {
            if (!isnan(bsfc[row]))
                mentions_add(&overruled, (size_t)lines[row], 0);
            bsfc[row] = derived;
        }
    }
    report_mentions(report, &overruled, "The BSFC disagrees with fuel flow / power, so fuel flow was used");
    report_mentions(report, &negative, "A negative fuel flow was taken as zero");
    report_mentions(report, &dry, "There is load but no fuel, or next to no load, and so no BSFC");
}

Table *derive_part(const DatasetPart *part, Report *report)
{
    Table *table = table_view(part->measured);
    Engine engine = engine_of(&part->facts);
    convert_fuel(table, &engine, report);
    derive_loads(table, &engine, report);
    derive_fuel(table, report);
    return table;
}

/* The rows of all the tables, with null where one lacks a column. */
static Table *concatenate(const GPtrArray *tables, Fault *fault)
{
    size_t rows = 0, first_row = 0;
    for (size_t part = 0; part < tables->len; part++)
        rows += ((const Table *)tables->pdata[part])->rows;
    g_autoptr(Table) all = table_new(rows);
    for (size_t part = 0; part < tables->len; part++) {
        const Table *table = tables->pdata[part];
        for (size_t i = 0; i < table->columns->len; i++) {
            Column from = *table_column(table, i), *to = table_find(all, from.name);
            if (!to && !table_check_size(rows, all->columns->len + 1, fault))
                return NULL;
            /* The first table's load stays the one that was given. */
            if (part > 0 && kind_is_load(input_kind_of(from.name)))
                from.source = from.source_unit = NULL;
            to = to ? to : table_add_like(all, &from);
            memcpy(to->values + first_row, from.values, table->rows * sizeof(double));
        }
        first_row += table->rows;
    }
    return g_steal_pointer(&all);
}

bool derive_dataset(Dataset *dataset, GPtrArray *tables, Fault *fault)
{
    Table *table = dataset->table =
        tables->len == 1 ? g_ptr_array_steal_index(tables, 0) : concatenate(tables, fault);
    if (!table)
        return false;
    Engine engine = engine_of(&dataset_part(dataset, dataset->parts->len - 1)->facts);
    const double *speed = isnan(engine.idle_rpm) ? values_of(table, QUANTITY_SPEED) : NULL;
    for (size_t row = 0; speed && row < table->rows; row++)
        if (speed[row] > 0 && !(speed[row] >= engine.idle_rpm))
            engine.idle_rpm = speed[row];
    engine.full_load = dataset->engine.full_load;
    engine.motoring = dataset->engine.motoring;
    dataset->engine = engine;
    return true;
}
