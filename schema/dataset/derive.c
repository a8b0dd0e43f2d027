/* Checks measurements against physics, and works out the quantities that follow from them. Where two
 * disagree, the more directly measured wins: torque over power and BMEP, fuel flow over BSFC. */
#include "schema/dataset/build.h"

#include "schema/quantity.h"

#include <math.h>

/* Rounding in a file stays under this. */
static const double DISAGREEMENT = 0.02;
/* Correction factors stay under this ratio, and a mistaken unit does not. */
static const double CONTRADICTION = 1.25;
static const double MIN_MEDIAN_EFFICIENCY = 0.02, MAX_MEDIAN_EFFICIENCY = 0.60, DOUBTFUL_EFFICIENCY = 0.55;
/* Far above any engine in any unit, and far below what overflows. */
static const double LARGEST_VALUE = 1e12;
static const double MIN_TOP_RPM = 20;

static Column *column_of(const Table *table, QuantityId id)
{
    return table_find(table, quantities[id].name);
}

static double *values_of(const Table *table, QuantityId id)
{
    return table_numbers(table, quantities[id].name);
}

static double *values_or_new(Table *table, const char *name)
{
    double *values = table_numbers(table, name);
    return values ? values : table_add(table, name, COLUMN_NUMBER)->values;
}

static const Column *first_of(const Table *table, Family family)
{
    for (QuantityId id = QUANTITY_SPEED; id < QUANTITY_COUNT; id++)
        if (quantities[id].family == family && column_of(table, id))
            return column_of(table, id);
    return NULL;
}

static bool check_columns(const Table *table, const Engine *engine, char *const *inputs, Report *report)
{
    bool speed = first_of(table, FAMILY_SPEED), load = first_of(table, FAMILY_LOAD);
    if (!speed && !load && !inputs)
        return report_refuse(
            report, "col.speed_rpm",
            "No speed or load column was found. Say which they are, by header or number, such as "
            "col.speed_rpm=1&col.torque_nm=2, or name the columns that models use with inputs=. The file "
            "must have a row for each point, or be a matrix with only numbers along its top edge.");
    if (!first_of(table, FAMILY_FUEL))
        return report_refuse(report, "col.bsfc_g_kwh",
                             "No BSFC or fuel flow column with numbers was found. Say which it is, by header "
                             "or number, such as "
                             "col.bsfc_g_kwh=3 or col.fuel_kg_h=3.");
    if (column_of(table, QUANTITY_BSFC) || column_of(table, QUANTITY_EFFICIENCY) ||
        (column_of(table, QUANTITY_FUEL) && column_of(table, QUANTITY_POWER)))
        return true;
    if (!column_of(table, QUANTITY_FUEL) && isnan(engine->fuel_density_kg_l))
        return report_refuse(
            report, "fuel_density_kg_l",
            "The fuel flow is a volume, which needs the fuel's density. Add fuel_density_kg_l, "
            "such as 0.745 for petrol or 0.835 for diesel.");
    if (column_of(table, QUANTITY_POWER))
        return true;
    if (!speed || !load)
        return report_refuse(
            report, speed ? "col.torque_nm" : "col.speed_rpm",
            "No %s column was found, and BSFC cannot follow from fuel flow without one. Say which "
            "it is, by header or number, such as %s.",
            speed ? "load" : "speed", speed ? "col.torque_nm=2" : "col.speed_rpm=1");
    return column_of(table, QUANTITY_TORQUE) || !isnan(engine->displacement_l) ||
           report_refuse(report, "displacement_l",
                         "BSFC follows from fuel flow and BMEP only with the engine's displacement. Add "
                         "displacement_l, in litres.");
}

static bool refuse_value(const Table *table, const Column *column, size_t row, const char *fault,
                         Report *report)
{
    size_t line = (size_t)table_numbers(table, "source_line")[row];
    char value[G_ASCII_DTOSTR_BUF_SIZE] = "the value";
    if (isfinite(column->values[row]))
        g_snprintf(value, sizeof value, "%g", column->values[row]);
    return report_refuse_row(report, row, line, column->source, "%s in the column \"%.60s\" %s", value,
                             column->source, fault);
}

/* Without load, a meter's noise may be negative and a spreadsheet's BSFC anything. */
static bool check_values(const Table *table, Report *report)
{
    const Column *load = first_of(table, FAMILY_LOAD), *speed = first_of(table, FAMILY_SPEED);
    const Column *fuel = first_of(table, FAMILY_FUEL);
    for (QuantityId id = QUANTITY_SPEED; id <= QUANTITY_EFFICIENCY; id++) {
        const Column *column = column_of(table, id);
        bool is_ratio = id == QUANTITY_BSFC || id == QUANTITY_EFFICIENCY;
        for (size_t row = 0; column && row < table->rows; row++) {
            double value = column->values[row];
            if (!(value <= 0 || value > LARGEST_VALUE))
                continue;
            bool loaded = (!load || load->values[row] > 0) && (!speed || speed->values[row] > 0);
            if (fabs(value) > LARGEST_VALUE && (loaded || !is_ratio))
                return refuse_value(table, column, row,
                                    isinf(value) ? "is not a finite number. Correct it, or leave it blank."
                                                 : "is beyond any engine. Correct it.",
                                    report);
            if (column == speed && value < 0)
                return refuse_value(table, column, row, "is a negative speed. Correct it.", report);
            if (column == fuel && loaded && (value < 0 || is_ratio))
                return refuse_value(
                    table, column, row,
                    "must be above zero, as the engine is under load. Correct it, or leave it blank.",
                    report);
        }
    }
    return true;
}

/* Speeds in thousands, or "1,500" read as one and a half: with BSFC given, no efficiency would show it. */
static bool check_speeds(const Table *table, Report *report)
{
    const Column *speed = column_of(table, QUANTITY_SPEED);
    if (!speed)
        return true;
    double highest = 0;
    for (size_t row = 0; row < table->rows && highest < MIN_TOP_RPM; row++)
        highest = fmax(highest, speed->values[row]);
    return highest == 0 || highest >= MIN_TOP_RPM ||
           report_refuse(report, "col.speed_rpm",
                         "The highest speed in \"%.60s\" reads as %g r/min, at which no engine runs. Write "
                         "the speeds in full and without thousands separators, or state their unit, such as "
                         "col.speed_rev_s=HEADER.",
                         speed->source, highest);
}

/* Turns volume flow into mass flow, or efficiency into BSFC, where the table has nothing better. */
static void convert_fuel(Table *table, const Engine *engine, Report *report)
{
    Column *volume = column_of(table, QUANTITY_FUEL_VOLUME),
           *efficiency = column_of(table, QUANTITY_EFFICIENCY);
    if (column_of(table, QUANTITY_FUEL))
        return;
    Column *column = volume && !isnan(engine->fuel_density_kg_l) ? volume : efficiency;
    if (!column || (column == efficiency && column_of(table, QUANTITY_BSFC)))
        return;
    for (size_t row = 0; row < table->rows; row++) {
        double *value = &column->values[row];
        *value = column == volume ? *value * 1000 * engine->fuel_density_kg_l
                                  : engine_efficiency(engine, *value / 100);
    }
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
    const double *lines = table_numbers(table, "source_line"), rounding = 0.05;
    double *wanted = values_or_new(table, input_kind_name(to));
    for (size_t row = 0; row < table->rows; row++) {
        if (isnan(given[row]) || (!overruled && !isnan(wanted[row])))
            continue;
        double load =
            given[row] == 0 ? 0 : engine_convert_load(engine, speed ? speed[row] : NAN, given[row], from, to);
        if (!(fabs(load) <= LARGEST_VALUE))
            continue;
        if (overruled && disagree(wanted[row], load) && fabs(wanted[row] - load) > rounding)
            mentions_add(overruled, (size_t)lines[row], 0);
        /* A load that torque was derived from comes back with a rounding error. */
        if (!(fabs(wanted[row] - load) <= 1e-12 * fabs(load)))
            wanted[row] = load;
    }
}

void derive_gaps(Table *table, const Engine *engine)
{
    convert_load(table, engine, INPUT_POWER, INPUT_TORQUE, NULL);
    convert_load(table, engine, INPUT_BMEP, INPUT_TORQUE, NULL);
    convert_load(table, engine, INPUT_TORQUE, INPUT_POWER, NULL);
    convert_load(table, engine, INPUT_TORQUE, INPUT_BMEP, NULL);
    const double *power = values_of(table, QUANTITY_POWER), *bsfc = values_of(table, QUANTITY_BSFC);
    double *fuel = values_of(table, QUANTITY_FUEL);
    for (size_t row = 0; power && fuel && row < table->rows; row++)
        fuel[row] = isnan(fuel[row]) ? bsfc[row] * power[row] : fuel[row];
}

static void reconcile_loads(Table *table, const Engine *engine, Report *report)
{
    Mentions power = {0}, bmep = {0};
    convert_load(table, engine, INPUT_POWER, INPUT_TORQUE, NULL);
    convert_load(table, engine, INPUT_BMEP, INPUT_TORQUE, NULL);
    convert_load(table, engine, INPUT_TORQUE, INPUT_POWER, &power);
    convert_load(table, engine, INPUT_TORQUE, INPUT_BMEP, &bmep);
    report_mentions(report, &power, "The power disagrees with speed × torque, so torque was used");
    report_mentions(report, &bmep, "The BMEP disagrees with torque and displacement_l, so torque was used");
}

/* Whether the fuel flow is far from BSFC × power in most rows: one is misread, and nothing says which. */
static bool fuel_contradicts_bsfc(const Table *table)
{
    const double *fuel = values_of(table, QUANTITY_FUEL), *bsfc = values_of(table, QUANTITY_BSFC);
    const double *power = values_of(table, QUANTITY_POWER);
    size_t compared = 0, apart = 0;
    for (size_t row = 0; fuel && bsfc && power && row < table->rows; row++) {
        double ratio = fuel[row] / (bsfc[row] * power[row]);
        if (power[row] > 0 && ratio > 0 && isfinite(ratio)) {
            compared++;
            apart += fmax(ratio, 1 / ratio) > CONTRADICTION;
        }
    }
    return 2 * apart > compared;
}

static bool refuse_contradiction(const Table *table, Report *report)
{
    return report_refuse(
        report, "col.fuel_g_h",
        "In most rows, \"%.60s\" is far from \"%.60s\" × power, so a unit or a column is wrong. "
        "State the right one, such as col.fuel_kg_h=HEADER, or set the wrong one aside with "
        "col.unused=HEADER.",
        column_of(table, QUANTITY_FUEL)->source, column_of(table, QUANTITY_BSFC)->source);
}

/* Leaves BSFC only where there are load and fuel. `idle` marks the rows that have no load. */
static void reconcile_fuel(Table *table, bool *idle, Report *report)
{
    const double *power = values_of(table, QUANTITY_POWER), *speed = values_of(table, QUANTITY_SPEED);
    const double *lines = table_numbers(table, "source_line");
    const Column *load = first_of(table, FAMILY_LOAD);
    double *fuel =
        power ? values_or_new(table, quantities[QUANTITY_FUEL].name) : values_of(table, QUANTITY_FUEL);
    double *bsfc = values_or_new(table, quantities[QUANTITY_BSFC].name);
    Mentions overruled = {0}, negative = {0}, dry = {0};
    for (size_t row = 0; row < table->rows; row++) {
        idle[row] = (load && load->values[row] <= 0) || (speed && speed[row] == 0);
        if (fuel && fuel[row] < 0) {
            mentions_add(&negative, (size_t)lines[row], 0);
            fuel[row] = 0;
        }
        if (idle[row] || !(bsfc[row] > 0 && bsfc[row] <= LARGEST_VALUE))
            bsfc[row] = NAN;
        if (idle[row] || !power || !fuel)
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

/* Marks the rows that lack a value in a column, but for those that are `excused`, and says so. */
static void mark_gaps(const Table *table, const Column *column, const bool *excused, bool *left_out,
                      Report *report)
{
    const double *lines = table_numbers(table, "source_line");
    Mentions gaps = {0};
    for (size_t row = 0; column && row < table->rows; row++)
        if (isnan(column->values[row]) && !left_out[row] && !(excused && excused[row])) {
            mentions_add(&gaps, (size_t)lines[row], 0);
            left_out[row] = true;
        }
    if (column)
        report_mentions(report, &gaps, "Left out, for a blank in the column \"%.60s\"",
                        column->source ? column->source : column->name);
}

static bool check_efficiency(const Table *table, const Column *fuel, const Engine *engine, size_t rows_before,
                             Report *report)
{
    const double *bsfc = values_of(table, QUANTITY_BSFC), *lines = table_numbers(table, "source_line");
    const double min = engine_efficiency(engine, MAX_MEDIAN_EFFICIENCY);
    const double max = engine_efficiency(engine, MIN_MEDIAN_EFFICIENCY);
    const double doubtful = engine_efficiency(engine, DOUBTFUL_EFFICIENCY);
    size_t loaded = 0, too_low = 0, too_high = 0;
    Mentions doubts = {0};
    for (size_t row = 0; row < table->rows; row++) {
        loaded += !isnan(bsfc[row]);
        too_low += bsfc[row] < min;
        too_high += bsfc[row] > max;
        if (bsfc[row] < doubtful)
            mentions_add(&doubts, (size_t)lines[row], rows_before + row + 1);
    }
    if (table->rows == 0 || (loaded == 0 && rows_before == 0))
        return fault_set(
            report->fault, FAULT_UNUSABLE,
            "No row has a speed, a load above zero and its fuel. Fill in the blanks; if the bench "
            "records load as negative, change its sign.");
    g_autofree char *option = g_strconcat("col.", fuel->name, NULL);
    if (2 * MAX(too_low, too_high) > loaded)
        return report_refuse(
            report, option,
            "With \"%.60s\" in %s, the median efficiency is %s %g %%, so a unit is wrong. State the "
            "right one, such as col.fuel_kg_h=HEADER, col.bsfc_lb_hp_h=HEADER or "
            "col.torque_lb_ft=HEADER, or check decimal and fuel_lhv_mj_kg.",
            fuel->source, fuel->source_unit, too_low > too_high ? "above" : "under",
            100 * (too_low > too_high ? MAX_MEDIAN_EFFICIENCY : MIN_MEDIAN_EFFICIENCY));
    report_mentions(report, &doubts, "The efficiency is above %g %%, which hardly an engine reaches",
                    100 * DOUBTFUL_EFFICIENCY);
    return true;
}

bool derive_quantities(Table *table, const Engine *engine, char *const *inputs, size_t rows_before,
                       Report *report)
{
    if (!check_columns(table, engine, inputs, report) || !check_values(table, report) ||
        !check_speeds(table, report))
        return false;
    convert_fuel(table, engine, report);
    const Column *load = first_of(table, FAMILY_LOAD), *fuel = first_of(table, FAMILY_FUEL);
    g_autofree bool *idle = g_new(bool, table->rows), *left_out = g_new0(bool, table->rows);
    bool fits_given_power = column_of(table, QUANTITY_POWER) && !fuel_contradicts_bsfc(table);
    reconcile_loads(table, engine, report);
    if (!fits_given_power && fuel_contradicts_bsfc(table))
        return refuse_contradiction(table, report);
    reconcile_fuel(table, idle, report);

    mark_gaps(table, first_of(table, FAMILY_SPEED), NULL, left_out, report);
    mark_gaps(table, load, NULL, left_out, report);
    /* A row without load has no BSFC to give, but it does have a fuel flow. */
    bool has_flow = fuel == column_of(table, QUANTITY_FUEL) && column_of(table, QUANTITY_POWER);
    mark_gaps(table, has_flow ? fuel : column_of(table, QUANTITY_BSFC), has_flow ? NULL : idle, left_out,
              report);
    for (char *const *input = inputs; input && *input; input++)
        mark_gaps(table, table_find(table, *input), NULL, left_out, report);
    table_remove_rows(table, left_out);
    return check_efficiency(table, fuel, engine, rows_before, report);
}
