/* Checks a new part's measurements against physics. */
#include "schema/dataset/internal.h"

#include <math.h>

/* Correction factors stay under this ratio, and a mistaken unit does not. */
static const double CONTRADICTION = 1.25;
/* The best marine diesels reach 55 %, and a map that is mostly under 2 % is of no running engine. */
static const double MIN_MEDIAN_EFFICIENCY = 0.02, MAX_MEDIAN_EFFICIENCY = 0.60, DOUBTFUL_EFFICIENCY = 0.55;
/* The slowest engines run at three times this, and the fastest at under this many thousands. */
static const double MIN_TOP_RPM = 20;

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

/* Whether the fuel flow is far from BSFC × power in most rows: one is misread, and nothing says which. */
static bool fuel_contradicts_bsfc(const Table *measured, const Table *derived, const double *power)
{
    const double *fuel = values_of(derived, QUANTITY_FUEL), *bsfc = values_of(measured, QUANTITY_BSFC);
    size_t compared = 0, apart = 0;
    for (size_t row = 0; fuel && bsfc && power && row < derived->rows; row++) {
        double ratio = fuel[row] / (bsfc[row] * power[row]);
        if (power[row] > 0 && ratio > 0 && isfinite(ratio)) {
            compared++;
            apart += fmax(ratio, 1 / ratio) > CONTRADICTION;
        }
    }
    return 2 * apart > compared;
}

static bool check_fuel(const Table *measured, const Table *derived, Report *report)
{
    const double *given_power = values_of(measured, QUANTITY_POWER);
    if (!fuel_contradicts_bsfc(measured, derived, values_of(derived, QUANTITY_POWER)) ||
        (given_power && !fuel_contradicts_bsfc(measured, derived, given_power)))
        return true;
    return report_refuse(
        report, "col.fuel_g_h",
        "In most rows, \"%.60s\" is far from \"%.60s\" × power, so a unit or a column is wrong. "
        "State the right one, such as col.fuel_kg_h=HEADER, or set the wrong one aside with "
        "col.unused=HEADER.",
        column_of(derived, QUANTITY_FUEL)->source, column_of(derived, QUANTITY_BSFC)->source);
}

/* Marks the rows that lack a value in a column, and says so. With `loaded`, only those under load. */
static void mark_gaps(const Table *table, const Column *column, bool loaded, bool *left_out, Report *report)
{
    const double *lines = table_numbers(table, "source_line"), *speed = values_of(table, QUANTITY_SPEED);
    const Column *load = first_of(table, FAMILY_LOAD);
    Mentions gaps = {0};
    for (size_t row = 0; column && column->values && row < table->rows; row++)
        if (isnan(column->values[row]) && !left_out[row] && !(loaded && row_is_idle(speed, load, row))) {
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

Table *check_part(DatasetPart *part, char *const *inputs, size_t rows_before, Report *report)
{
    Table *measured = part->measured;
    Engine engine = engine_of(&part->facts);
    if (!check_columns(measured, &engine, inputs, report) || !check_values(measured, report) ||
        !check_speeds(measured, report))
        return NULL;
    g_autoptr(Table) table = derive_part(part, report);
    if (!check_fuel(measured, table, report))
        return NULL;
    const Column *flow = column_of(table, QUANTITY_FUEL), *bsfc = column_of(table, QUANTITY_BSFC);
    const Column *fuel = flow && flow->source ? flow : bsfc, *load = first_of(measured, FAMILY_LOAD);
    g_autofree bool *left_out = g_new0(bool, table->rows);
    mark_gaps(table, first_of(table, FAMILY_SPEED), false, left_out, report);
    mark_gaps(table, load ? table_find(table, load->name) : NULL, false, left_out, report);
    /* A row without load has no BSFC to give, but it does have a fuel flow. */
    bool has_flow = fuel == flow && column_of(table, QUANTITY_POWER);
    mark_gaps(table, has_flow ? flow : bsfc, !has_flow, left_out, report);
    for (char *const *input = inputs; input && *input; input++)
        mark_gaps(table, table_find(table, *input), false, left_out, report);
    table_remove_rows(table, left_out);
    table_remove_rows(measured, left_out);
    return check_efficiency(table, fuel, &engine, rows_before, report) ? g_steal_pointer(&table) : NULL;
}
