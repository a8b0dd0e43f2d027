/* Works out the quantities that follow from what was measured. Where two disagree, the one that the user
 * named wins, and else the more directly measured: torque over power and BMEP, fuel flow over BSFC. */
#include "schema/dataset/internal.h"

#include <math.h>

/* Rounding in a file stays under this many kW or bar. */
static const double LOAD_ROUNDING = 0.05;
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
        .rated_power_kw = facts->rated_power_kw,
    };
}

static void fill(double *values, size_t rows, double value)
{
    for (size_t row = 0; row < rows; row++)
        values[row] = isnan(values[row]) ? value : values[row];
}

/* The values of a column, new if need be, which may be changed without touching a measurement. */
static double *own_values(Table *table, const char *name)
{
    Column *column = table_find(table, name);
    column = column ? column : table_add(table, name, COLUMN_NUMBER);
    column_own(column, table->rows);
    return column->values;
}

static bool disagree(double stated, double derived)
{
    return fabs(stated - derived) > DISAGREEMENT * fabs(derived);
}

bool is_corrected(const Column *load)
{
    return load && load->source && heading_has_word(load->source, "cor korr stp sae din 修正", true);
}

bool share_is_j1939(const Column *share)
{
    return share->source && heading_has_word(share->source, "percenttorque", false) &&
           heading_has_word(share->source, "actual", false);
}

bool power_disagrees(const Table *measured, double share)
{
    const double *speed = values_of(measured, QUANTITY_SPEED), *torque = values_of(measured, QUANTITY_TORQUE);
    const double *power = values_of(measured, QUANTITY_POWER);
    size_t loaded = 0, apart = 0;
    for (size_t row = 0; speed && torque && power && row < measured->rows; row++) {
        double derived = power_kw(speed[row], torque[row]);
        loaded += derived > 0 && power[row] > 0;
        apart += derived > 0 && power[row] > 0 &&
                 fabs(power[row] - derived) > fmax(share * derived, LOAD_ROUNDING);
    }
    return 2 * apart > loaded;
}

const Column *ruling_load(const Table *measured)
{
    const Column *torque = column_of(measured, QUANTITY_TORQUE), *power = column_of(measured, QUANTITY_POWER);
    bool preferred = torque && power && !torque->stated &&
                     (power->stated || (is_corrected(torque) && !is_corrected(power)));
    return preferred && power_disagrees(measured, DISAGREEMENT) ? power : first_of(measured, FAMILY_LOAD);
}

const Column *ruling_fuel(const DatasetPart *part)
{
    static const QuantityId order[] = {QUANTITY_FUEL, QUANTITY_FUEL_VOLUME, QUANTITY_BSFC,
                                       QUANTITY_FUEL_STROKE, QUANTITY_EFFICIENCY};
    const Facts *facts = &part->facts;
    /* Fuel flow is observed, so over a corrected load it gives too low a BSFC. */
    bool flow_misleads = is_corrected(ruling_load(part->measured)) && isnan(facts->correction_factor);
    const Column *best = NULL;
    int best_rank = -1;
    for (const QuantityId *id = order; id < order + COUNT_OF(order); id++) {
        const Column *column = column_of(part->measured, *id);
        bool usable = !(*id == QUANTITY_FUEL_VOLUME && isnan(facts->fuel_density_kg_l)) &&
                      !(*id == QUANTITY_FUEL_STROKE && isnan(facts->cylinders)) &&
                      (!flow_misleads || *id == QUANTITY_BSFC || *id == QUANTITY_EFFICIENCY);
        int rank = !column ? -1 : !usable ? 0 : 1 + column->stated;
        best = rank > best_rank ? column : best;
        best_rank = MAX(rank, best_rank);
    }
    return best;
}

double row_lhv(const double *own, const Engine *engine, size_t row)
{
    return own && !isnan(own[row]) ? own[row] : engine->fuel_lhv_mj_kg;
}

/* Turns the ruling fuel into a mass flow or BSFC, in the place of any other. Returns which it is. */
static QuantityId convert_fuel(Table *table, const DatasetPart *part, const Engine *engine, Report *report)
{
    const Column *ruling = ruling_fuel(part);
    QuantityId from = quantity_of(ruling);
    if (from <= QUANTITY_BSFC)
        return from;
    const double *speed = values_of(table, QUANTITY_SPEED), *lhv = values_of(table, QUANTITY_HEATING_VALUE);
    double litre_g = 1000 * engine->fuel_density_kg_l;
    double mg_per_revolution_g_h = part->facts.cylinders * 2 / engine->strokes * 60 / 1000;
    if ((from == QUANTITY_FUEL_VOLUME && isnan(litre_g)) ||
        (from == QUANTITY_FUEL_STROKE && (!speed || isnan(mg_per_revolution_g_h))))
        return QUANTITY_NONE;
    double *values = own_values(table, ruling->name);
    for (size_t row = 0; row < table->rows; row++)
        if (from == QUANTITY_EFFICIENCY)
            values[row] =
                engine_efficiency(&(Engine){.fuel_lhv_mj_kg = row_lhv(lhv, engine, row)}, values[row] / 100);
        else
            values[row] *= from == QUANTITY_FUEL_VOLUME ? litre_g : mg_per_revolution_g_h * speed[row];
    QuantityId to = from == QUANTITY_EFFICIENCY ? QUANTITY_BSFC : QUANTITY_FUEL;
    table_remove(table, quantities[to].name);
    Column *column = column_of(table, from);
    g_free(column->name);
    column->name = g_strdup(quantities[to].name);
    if (from == QUANTITY_EFFICIENCY && !lhv)
        report_warn(report, "BSFC follows from \"%.60s\" with a heating value of %g MJ/kg (fuel_lhv_mj_kg).",
                    column->source, engine->fuel_lhv_mj_kg);
    return to;
}

/* Gives a load in per cent as the torque or the power that it is, if its basis is known. */
static void convert_share(Table *table, const Facts *facts, const Curve *full_load, Report *report)
{
    const Column *share = first_of(table, FAMILY_LOAD);
    const double *speed = values_of(table, QUANTITY_SPEED);
    if (quantity_of(share) != QUANTITY_LOAD_SHARE)
        return;
    bool of_reference = share_is_j1939(share) || !isnan(facts->reference_torque_nm);
    bool of_power = !of_reference && !isnan(facts->rated_power_kw);
    double basis = of_power ? facts->rated_power_kw : facts->reference_torque_nm;
    if (isnan(basis) && (of_reference || !speed || full_load->count == 0))
        return;
    Column *load =
        table_add(table, quantities[of_power ? QUANTITY_POWER : QUANTITY_TORQUE].name, COLUMN_NUMBER);
    load->source = g_strdup(share->source);
    load->source_unit = g_strdup(share->source_unit);
    for (size_t row = 0; row < table->rows; row++)
        load->values[row] =
            share->values[row] / 100 * (isnan(basis) ? curve_torque_nm(full_load, speed[row]) : basis);
    if (share_is_j1939(share))
        report_warn(report,
                    "\"%.60s\" may include the engine's friction, as J1939's does. BSFC is then too low: "
                    "subtract the nominal friction from it first.",
                    share->source);
}

/* Takes corrected loads back to the observed ones. If no header says which are corrected, all are. */
static void undo_correction(Table *table, double factor)
{
    bool marked = false;
    for (QuantityId id = QUANTITY_TORQUE; id <= QUANTITY_BMEP; id++)
        marked |= is_corrected(column_of(table, id));
    for (QuantityId id = QUANTITY_TORQUE; id <= QUANTITY_BMEP && !isnan(factor); id++) {
        const Column *load = column_of(table, id);
        double *values = load && is_corrected(load) == marked ? own_values(table, load->name) : NULL;
        for (size_t row = 0; values && row < table->rows; row++)
            values[row] /= factor;
    }
}

/* Fills the gaps in one form of the load from another, which also overrules it if `overruled` is given. */
static void convert_load(Table *table, const Engine *engine, InputKind from, InputKind to,
                         Mentions *overruled)
{
    const double *given = table_numbers(table, input_kind_name(from)),
                 *speed = values_of(table, QUANTITY_SPEED);
    if (!given || isnan(engine_convert_load(engine, speed ? 1 : NAN, 1, from, to)))
        return;
    const double *lines = lines_of(table);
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

static void derive_loads(Table *table, const Engine *engine, bool power_rules, Report *report)
{
    Mentions torque = {0}, power = {0}, bmep = {0};
    convert_load(table, engine, INPUT_POWER, INPUT_TORQUE, power_rules ? &torque : NULL);
    convert_load(table, engine, INPUT_BMEP, INPUT_TORQUE, NULL);
    convert_load(table, engine, INPUT_TORQUE, INPUT_POWER, &power);
    convert_load(table, engine, INPUT_TORQUE, INPUT_BMEP, &bmep);
    report_mentions(report, &torque, "The torque disagrees with power / speed, so power was used");
    report_mentions(report, &power, "The power disagrees with speed × torque, so torque was used");
    report_mentions(report, &bmep, "The BMEP disagrees with torque and displacement_l, so torque was used");
}

/* Leaves BSFC only where there are load and fuel. */
static void derive_fuel(Table *table, bool bsfc_rules, Report *report)
{
    const double *power = values_of(table, QUANTITY_POWER), *speed = values_of(table, QUANTITY_SPEED);
    const double *lines = lines_of(table);
    const Column *load = first_of(table, FAMILY_LOAD);
    double *fuel =
        power || values_of(table, QUANTITY_FUEL) ? own_values(table, quantities[QUANTITY_FUEL].name) : NULL;
    double *bsfc =
        power || values_of(table, QUANTITY_BSFC) ? own_values(table, quantities[QUANTITY_BSFC].name) : NULL;
    Mentions overruled = {0}, negative = {0}, dry = {0};
    for (size_t row = 0; row < table->rows; row++) {
        bool idle = row_is_idle(speed, load, row);
        if (fuel && fuel[row] < 0) {
            mentions_add(&negative, (size_t)lines[row], 0);
            fuel[row] = 0;
        }
        if (bsfc && (idle || !(bsfc[row] > 0 && bsfc[row] <= LARGEST_VALUE)))
            bsfc[row] = NAN;
        if (idle || !power || !fuel || !bsfc)
            continue;
        double derived = fuel[row] / power[row];
        if (isnan(fuel[row]) || (bsfc_rules && disagree(bsfc[row], derived))) {
            if (!isnan(fuel[row]))
                mentions_add(&overruled, (size_t)lines[row], 0);
            fuel[row] = bsfc[row] * power[row];
        } else if (derived == 0 || derived > LARGEST_VALUE) {
            mentions_add(&dry, (size_t)lines[row], 0);
            bsfc[row] = NAN;
        } else if (isnan(bsfc[row]) || disagree(bsfc[row], derived)) {
            if (!isnan(bsfc[row]))
                mentions_add(&overruled, (size_t)lines[row], 0);
            bsfc[row] = derived;
        }
    }
    report_mentions(report, &overruled, "The BSFC disagrees with fuel flow / power, so %s was used",
                    bsfc_rules ? "BSFC" : "fuel flow");
    report_mentions(report, &negative, "A negative fuel flow was taken as zero");
    report_mentions(report, &dry, "There is load but no fuel, or next to no load, and so no BSFC");
}

Table *derive_part(const DatasetPart *part, const Curve *full_load, Report *report)
{
    Table *table = table_view(part->measured);
    const Facts *facts = &part->facts;
    Engine engine = engine_of(facts);
    if (!isnan(facts->speed_rpm) && !column_of(table, QUANTITY_SPEED))
        fill(table_add(table, quantities[QUANTITY_SPEED].name, COLUMN_NUMBER)->values, table->rows,
             facts->speed_rpm);
    QuantityId fuel = convert_fuel(table, part, &engine, report);
    convert_share(table, facts, full_load, report);
    undo_correction(table, facts->correction_factor);
    const Column *load = ruling_load(part->measured);
    derive_loads(table, &engine, load && load != first_of(part->measured, FAMILY_LOAD), report);
    if (fuel)
        derive_fuel(table, fuel == QUANTITY_BSFC, report);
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
            if (to->texts && from.texts)
                memcpy(to->texts + first_row, from.texts, table->rows * sizeof *from.texts);
            else if (to->values && from.values)
                memcpy(to->values + first_row, from.values, table->rows * sizeof *from.values);
        }
        first_row += table->rows;
    }
    return g_steal_pointer(&all);
}

/* Where the parts differ in their heating value, or one has it for each row, all get it for each row. */
static void spread_heating_values(const Dataset *dataset, const GPtrArray *tables)
{
    double latest = engine_of(&last_part(dataset)->facts).fuel_lhv_mj_kg;
    bool needed = false;
    for (size_t i = 0; i < tables->len; i++)
        needed |= column_of(tables->pdata[i], QUANTITY_HEATING_VALUE) ||
                  engine_of(&dataset_part(dataset, i)->facts).fuel_lhv_mj_kg != latest;
    for (size_t i = 0; needed && i < tables->len; i++) {
        Table *table = tables->pdata[i];
        fill(own_values(table, quantities[QUANTITY_HEATING_VALUE].name), table->rows,
             engine_of(&dataset_part(dataset, i)->facts).fuel_lhv_mj_kg);
    }
}

static bool mark_excluded(Dataset *dataset, Fault *fault)
{
    size_t rows = dataset->table->rows, count = 0;
    for (size_t i = 0; i < dataset->stated_exclusions->len; i++) {
        double number = g_array_index(dataset->stated_exclusions, double, i);
        if (!(number >= 1 && number <= (double)rows && number == floor(number)))
            return fault_in_member(fault, "/exclude",
                                   "\"exclude\" must be a list of row numbers up to %zu, and %g is none.",
                                   rows, number);
        dataset->excluded = dataset->excluded ? dataset->excluded : g_new0(bool, rows);
        count += !dataset->excluded[(size_t)number - 1];
        dataset->excluded[(size_t)number - 1] = true;
    }
    if (count > MAX_EXCLUDED)
        return fault_set(fault, FAULT_UNUSABLE,
                         "A data set may exclude %d rows, not %zu. Remove them from the file.", MAX_EXCLUDED,
                         count);
    return count == 0 || count < rows ||
           fault_in_member(fault, "/exclude", "\"exclude\" names every row. Keep some.");
}

double dataset_heating_value(const Dataset *dataset, const bool *left_out)
{
    const double *lhv = values_of(dataset->table, QUANTITY_HEATING_VALUE);
    double min = INFINITY, max = -INFINITY;
    for (size_t row = 0; lhv && row < dataset->table->rows; row++)
        if (!left_out || !left_out[row]) {
            min = fmin(min, lhv[row]);
            max = fmax(max, lhv[row]);
        }
    if (!lhv)
        return engine_of(&last_part(dataset)->facts).fuel_lhv_mj_kg;
    return disagree(max, min) ? NAN : (min + max) / 2;
}

bool derive_dataset(Dataset *dataset, GPtrArray *tables, Fault *fault)
{
    spread_heating_values(dataset, tables);
    Table *table = dataset->table =
        tables->len == 1 ? g_ptr_array_steal_index(tables, 0) : concatenate(tables, fault);
    if (!table || !mark_excluded(dataset, fault))
        return false;
    Engine engine = engine_of(&last_part(dataset)->facts);
    const double *speed = isnan(engine.idle_rpm) ? values_of(table, QUANTITY_SPEED) : NULL;
    for (size_t row = 0; speed && row < table->rows; row++)
        if (speed[row] > 0 && !(speed[row] >= engine.idle_rpm) && !row_is_excluded(dataset, row))
            engine.idle_rpm = speed[row];
    engine.fuel_lhv_mj_kg = dataset_heating_value(dataset, dataset->excluded);
    engine.full_load = dataset->engine.full_load;
    engine.motoring = dataset->engine.motoring;
    dataset->engine = engine;
    return true;
}
