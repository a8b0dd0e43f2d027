/* Checks measurements against physics. */
#include "schema/dataset/internal.h"

#include <math.h>

/* Correction factors stay under this ratio, and a mistaken unit does not. */
static const double CONTRADICTION = 1.25;
/* The best marine diesels reach 55 %, and a map that is mostly under 2 % is of no running engine. */
static const double MIN_MEDIAN_EFFICIENCY = 0.02, MAX_MEDIAN_EFFICIENCY = 0.60, DOUBTFUL_EFFICIENCY = 0.55;
/* The slowest engines run at three times this, and the fastest at under this many thousands. */
static const double MIN_TOP_RPM = 20;

/* More than a weather correction or a gear's losses. */
static const double SHAFT_SHARE = 0.1;
static const double HYDROGEN_MJ_KG = 120;
/* Racing engines reach the first at full load, and the smallest two-strokes pass the second. */
static const double MAX_BMEP_BAR = 40, MIN_TOP_BMEP_BAR = 2.5;
/* Far more than a curve's scatter, and less than from lb-ft to Nm. */
static const double ABOVE_FULL_LOAD = 1.25;

/* The option that states a column in the unit that it was read in. */
static char *option_stating(const Column *column)
{
    QuantityId id = quantity_of(column);
    return g_strdup_printf("col.%s_%s", quantities[id].stem, unit_of_symbol(id, column->source_unit)->suffix);
}

static bool is_among(const Column *column, char *const *inputs)
{
    return inputs && g_strv_contains((const char *const *)inputs, column->name);
}

static bool check_basis(const DatasetPart *part, const Table *table, char *const *inputs, Report *report)
{
    const Column *share = first_of(part->measured, FAMILY_LOAD);
    if (quantity_of(share) != QUANTITY_LOAD_SHARE)
        return true;
    if (!isnan(part->facts.rated_power_kw) && !isnan(part->facts.reference_torque_nm))
        return report_refuse(
            report, "rated_power_kw",
            "A load in per cent has one basis. Give rated_power_kw or reference_torque_nm, not both.");
    if (quantity_of(first_of(table, FAMILY_LOAD)) != QUANTITY_LOAD_SHARE || is_among(share, inputs) ||
        (inputs && column_of(table, QUANTITY_BSFC)))
        return true;
    bool of_power = !column_of(table, QUANTITY_SPEED) || heading_mentions(share->source, QUANTITY_POWER);
    const char *option = share_is_j1939(share) ? "reference_torque_nm"
                         : of_power            ? "rated_power_kw"
                                               : "full_load";
    report_refuse(report, option,
                  "\"%.60s\" is a load in per cent, and the file does not say of what. Add %s. The basis may "
                  "be full_load (a curve of the torque at each speed), rated_power_kw or "
                  "reference_torque_nm; or model the per cent themselves with inputs=load_pct.",
                  share->source, option);
    return report_blame(report, share->source);
}

/* A fuel flow without BSFC: something is missing, unless the engine drives a propeller, whose speed sets the
 * load, or the user has named the inputs of a load in per cent. */
static bool check_flow(const Table *table, char *const *inputs, Report *report)
{
    const Column *speed = column_of(table, QUANTITY_SPEED), *load = first_of(table, FAMILY_LOAD);
    bool may_hide = first_in_role(table, ROLE_SETTING);
    if (load ? quantity_of(load) == QUANTITY_LOAD_SHARE : speed && (inputs || !may_hide))
        return true;
    if (speed && load)
        return report_refuse(report, "displacement_l",
                             "BSFC follows from fuel flow and BMEP only with the engine's displacement. Add "
                             "displacement_l, in litres.");
    if (speed)
        return report_refuse(report, "col.torque_nm",
                             "No load column was found, and BSFC cannot follow from fuel flow without one. "
                             "Say which it is, by header or number, such as col.torque_nm=2. If speed alone "
                             "sets the load, add inputs=speed_rpm.");
    return report_refuse(report, may_hide ? "col.speed_rpm" : "speed_rpm",
                         "No speed column was found, and BSFC cannot follow from the fuel without one. Say "
                         "which it is, by header or number, such as col.speed_rpm=1, or give the one speed "
                         "of the table, such as speed_rpm=1500.");
}

static bool check_columns(const DatasetPart *part, const Table *table, char *const *inputs, Report *report)
{
    QuantityId fuel = quantity_of(ruling_fuel(part));
    if (!first_of(table, FAMILY_SPEED) && !first_of(table, FAMILY_LOAD) && !inputs)
        return report_refuse(
            report, "col.speed_rpm",
            "No speed or load column was found. Say which they are, by header or number, such as "
            "col.speed_rpm=1&col.torque_nm=2, or name the columns that models use with inputs=. The file "
            "must have a row for each point, or be a matrix with only numbers along its top edge.");
    if (!fuel && !first_in_role(table, ROLE_RESPONSE))
        return report_refuse(
            report, "col.bsfc_g_kwh",
            "No BSFC or fuel flow column with numbers was found. Say which it is, by header or number, such "
            "as col.bsfc_g_kwh=3 or col.fuel_kg_h=3, or name what else was measured with responses=.");
    if (!check_basis(part, table, inputs, report))
        return false;
    if (fuel == QUANTITY_FUEL_VOLUME && isnan(part->facts.fuel_density_kg_l))
        return report_refuse(report, "fuel_density_kg_l",
                             "The fuel flow is a volume, which needs the fuel's density. Add "
                             "fuel_density_kg_l, such as 0.745 for petrol or 0.835 for diesel.");
    if (fuel == QUANTITY_FUEL_STROKE && isnan(part->facts.cylinders))
        return report_refuse(report, "cylinders",
                             "The fuel is given for one stroke of one cylinder. Add cylinders, such as 4.");
    if (fuel == QUANTITY_FUEL_STROKE && !column_of(table, QUANTITY_SPEED))
        return report_refuse(report, "speed_rpm",
                             "Fuel per stroke needs the speed. Add speed_rpm, or col.speed_rpm.");
    return !fuel || column_of(table, QUANTITY_BSFC) || check_flow(table, inputs, report);
}

static bool check_load(const DatasetPart *part, const Table *table, Report *report)
{
    const Column *load = ruling_load(part->measured);
    QuantityId fuel = quantity_of(ruling_fuel(part));
    const Column *power = column_of(part->measured, QUANTITY_POWER);
    if (load && power && load != power && !load->stated && !is_corrected(power) &&
        power_disagrees(part->measured, SHAFT_SHARE)) {
        g_autofree char *option = option_stating(power);
        report_refuse(report, option,
                      "In most rows, \"%.60s\" is over %g %% from speed × \"%.60s\", so the torque may be a "
                      "shaft's, or a unit wrong. Say which is the engine's: %s=%.60s, or the torque, such as "
                      "col.torque_nm=%.60s.",
                      power->source, 100 * SHAFT_SHARE, load->source, option, power->source, load->source);
        return report_blame(report, power->source);
    }
    if (!load || !fuel || !column_of(table, QUANTITY_BSFC) || !is_corrected(load) ||
        !isnan(part->facts.correction_factor))
        return true;
    if (fuel == QUANTITY_BSFC || fuel == QUANTITY_EFFICIENCY) {
        report_warn(report,
                    "\"%.60s\" is corrected to standard air. BSFC is the file's own, and the fuel flow is "
                    "that of the corrected load. For the observed ones, add correction_factor.",
                    load->source);
        return true;
    }
    report_refuse(report, "correction_factor",
                  "\"%.60s\" is corrected to standard air, but fuel flow is observed, so BSFC from the two "
                  "would be wrong. Add correction_factor, the corrected load over the observed, such as "
                  "1.03, or 1 to take it as it is.",
                  load->source);
    return report_blame(report, load->source);
}

static bool refuse_value(const Table *table, const Column *column, size_t row, const char *reason,
                         Report *report)
{
    size_t line = (size_t)lines_of(table)[row];
    char value[G_ASCII_DTOSTR_BUF_SIZE] = "the value";
    if (isfinite(column->values[row]))
        g_snprintf(value, sizeof value, "%g", column->values[row]);
    return report_refuse_row(report, row, line, column->source, "%s in the column \"%.60s\" %s", value,
                             column->source, reason);
}

/* Without load, a meter's noise may be negative and a spreadsheet's BSFC anything. */
static bool check_values(const Table *table, const Column *fuel, Report *report)
{
    const Column *load = first_of(table, FAMILY_LOAD), *speed = first_of(table, FAMILY_SPEED);
    for (QuantityId id = QUANTITY_SPEED; id <= QUANTITY_LOAD_SHARE; id++) {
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
    const Column *lhv = column_of(table, QUANTITY_HEATING_VALUE);
    for (size_t row = 0; lhv && row < table->rows; row++)
        if (lhv->values[row] < 1 || lhv->values[row] > 150)
            return refuse_value(table, lhv, row,
                                "is no heating value in MJ/kg. Correct it, or state its unit.", report);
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

static bool check_fuel(const DatasetPart *part, const Table *table, Report *report)
{
    const Table *measured = part->measured;
    const Column *fuel = ruling_fuel(part), *bsfc = column_of(measured, QUANTITY_BSFC);
    const double *given_power = values_of(measured, QUANTITY_POWER);
    if (!bsfc || fuel == bsfc || (fuel->stated && !bsfc->stated) ||
        !fuel_contradicts_bsfc(measured, table, values_of(table, QUANTITY_POWER)) ||
        (given_power && !fuel_contradicts_bsfc(measured, table, given_power)))
        return true;
    g_autofree char *option = fuel->stated ? g_strdup("col.unused") : option_stating(bsfc);
    report_refuse(report, option,
                  "In most rows, \"%.60s\" is far from \"%.60s\" × power, so a unit or a column is wrong. "
                  "State the right one with its unit, such as col.bsfc_g_kwh=HEADER or col.fuel_kg_h=HEADER, "
                  "or set the wrong one aside with col.unused=HEADER.",
                  fuel->source, bsfc->source);
    return report_blame(report, fuel->stated ? fuel->source : bsfc->source);
}

bool check_part(const DatasetPart *part, const Table *table, char *const *inputs, Report *report)
{
    return check_columns(part, table, inputs, report) &&
           check_values(part->measured, ruling_fuel(part), report) && check_speeds(part->measured, report) &&
           check_load(part, table, report) && check_fuel(part, table, report);
}

bool refuse_no_rows(Fault *fault)
{
    return fault_set(fault, FAULT_UNUSABLE,
                     "No row has a speed, a load above zero and its fuel. Fill in the blanks; if the bench "
                     "records load as negative, change its sign.");
}

static bool refuse_efficiency(const DatasetPart *part, bool too_high, bool fits_hydrogen, Report *report)
{
    const Column *fuel = ruling_fuel(part);
    if (fits_hydrogen && isnan(part->facts.fuel_lhv_mj_kg) &&
        !column_of(part->measured, QUANTITY_HEATING_VALUE))
        return report_refuse(report, "fuel_lhv_mj_kg",
                             "With \"%.60s\" in %s, the median efficiency is above %g %% for petrol or "
                             "diesel, but it would be right for hydrogen. Add fuel_lhv_mj_kg, which is %g "
                             "for that; or else a unit is wrong, such as col.fuel_kg_h=HEADER would state.",
                             fuel->source, fuel->source_unit, 100 * MAX_MEDIAN_EFFICIENCY, HYDROGEN_MJ_KG);
    bool is_efficiency = quantity_of(fuel) == QUANTITY_EFFICIENCY,
         is_bsfc = quantity_of(fuel) == QUANTITY_BSFC;
    const char *option = is_bsfc          ? "col.bsfc_g_kwh"
                         : !is_efficiency ? "col.fuel_g_h"
                         : too_high       ? "col.efficiency_pct"
                                          : "col.efficiency_fraction";
    report_refuse(
        report, option,
        "With \"%.60s\" in %s, the median efficiency is %s %g %%, so a unit is wrong. State the right one, "
        "such as col.fuel_kg_h=HEADER, col.bsfc_lb_hp_h=HEADER, col.efficiency_fraction=HEADER or "
        "col.torque_lb_ft=HEADER, or check decimal and fuel_lhv_mj_kg.",
        fuel->source, fuel->source_unit, too_high ? "above" : "under",
        100 * (too_high ? MAX_MEDIAN_EFFICIENCY : MIN_MEDIAN_EFFICIENCY));
    return report_blame(report, fuel->source);
}

bool check_efficiency(const DatasetPart *part, const Table *table, size_t rows_before, bool may_refuse,
                      Report *report)
{
    const double *bsfc = values_of(table, QUANTITY_BSFC), *lines = lines_of(table);
    const double *lhv = values_of(table, QUANTITY_HEATING_VALUE);
    const Engine engine = engine_of(&part->facts);
    Engine of_row = engine;
    size_t loaded = 0, too_high = 0, too_low = 0, of_hydrogen = 0;
    Mentions doubts = {0};
    for (size_t row = 0; bsfc && row < table->rows; row++) {
        of_row.fuel_lhv_mj_kg = row_lhv(lhv, &engine, row);
        double efficiency = engine_efficiency(&of_row, bsfc[row]);
        loaded += !isnan(efficiency);
        too_high += efficiency > MAX_MEDIAN_EFFICIENCY;
        too_low += efficiency < MIN_MEDIAN_EFFICIENCY;
        of_hydrogen += efficiency * of_row.fuel_lhv_mj_kg < MAX_MEDIAN_EFFICIENCY * HYDROGEN_MJ_KG;
        if (efficiency > DOUBTFUL_EFFICIENCY)
            mentions_add(&doubts, (size_t)lines[row], rows_before + row + 1);
    }
    if (may_refuse && bsfc && loaded == 0 && rows_before == 0)
        return refuse_no_rows(report->fault);
    if (may_refuse && 2 * MAX(too_low, too_high) > loaded)
        return refuse_efficiency(part, too_high > too_low, too_high > too_low && 2 * of_hydrogen > loaded,
                                 report);
    report_mentions(report, &doubts, "The efficiency is above %g %%, which hardly an engine reaches",
                    100 * DOUBTFUL_EFFICIENCY);
    return true;
}

void question_facts(const Dataset *dataset, Report *report)
{
    const Table *table = dataset->table;
    const Engine *engine = &dataset->engine;
    const double *speed = values_of(table, QUANTITY_SPEED), *torque = values_of(table, QUANTITY_TORQUE);
    const double *lines = lines_of(table);
    const Column *bmep = column_of(table, QUANTITY_BMEP);
    Mentions above = {0};
    double top_bmep = 0;
    for (size_t row = 0; row < table->rows; row++) {
        if (row_is_excluded(dataset, row))
            continue;
        if (speed && torque && engine->full_load.count > 0 &&
            torque[row] > ABOVE_FULL_LOAD * curve_torque_nm(&engine->full_load, speed[row]))
            mentions_add(&above, (size_t)lines[row], row + 1);
        top_bmep = bmep && !bmep->source && bmep->values[row] > top_bmep ? bmep->values[row] : top_bmep;
    }
    report_mentions(report, &above, "Far above the full-load curve, whose unit may be wrong");
    if (top_bmep > MAX_BMEP_BAR || (top_bmep > 0 && top_bmep < MIN_TOP_BMEP_BAR))
        report_warn(report,
                    "With a displacement of %g L, the highest BMEP is %.3g bar, where engines reach 7 to 30 "
                    "at full load. Check displacement_l, which is in litres, and the load's unit.",
                    engine->displacement_l, top_bmep);
    if (isnan(engine->fuel_lhv_mj_kg))
        report_warn(report, "The rows are of fuels with different heating values (fuel_lhv_mj_kg), so their "
                            "BSFC cannot be pooled.");
}
