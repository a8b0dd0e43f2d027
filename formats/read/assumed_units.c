#include "formats/read/assumed_units.h"

#include "engine/engine.h"
#include "formats/read/options.h"

#include <math.h>

/* A dynamometer's correction factor stays under this, and no two units are as close. */
static const double POWER_TOLERANCE = 0.1;

/* Whether most rows' power is speed × torque × factor. */
static bool power_agrees(const Table *table, double factor)
{
    const double *speed = table_numbers(table, quantities[QUANTITY_SPEED].name);
    const double *torque = table_numbers(table, quantities[QUANTITY_TORQUE].name);
    const double *power = table_numbers(table, quantities[QUANTITY_POWER].name);
    size_t loaded = 0, agreeing = 0;
    for (size_t row = 0; speed && torque && power && row < table->rows; row++) {
        double derived = factor * power_kw(speed[row], torque[row]);
        loaded += derived > 0 && power[row] > 0;
        agreeing += fabs(power[row] - derived) < POWER_TOLERANCE * derived;
    }
    return 2 * agreeing > loaded;
}

static const Unit *unit_by_power(const Table *table, QuantityId id)
{
    for (const Unit *unit = quantities[id].units; id <= QUANTITY_TORQUE && unit->suffix; unit++)
        if (power_agrees(table, unit->factor))
            return unit;
    return NULL;
}

/* Any other unit counts before the canonical one, which is first in its list. */
static const Unit *unit_by_notes(const Report *report, QuantityId id)
{
    g_auto(GStrv) notes = g_strsplit(report->notes->str, "\n", -1);
    const Unit *found = NULL;
    for (char **note = notes; *note; note++) {
        const Unit *unit = heading_last_unit_within(*note, id);
        found = unit && (!found || unit > found) ? unit : found;
    }
    return found;
}

/* A bench that weighs fuel in pounds hardly measures torque in Nm. */
static const Unit *unit_by_custom(const Frame *frame, QuantityId id)
{
    for (size_t column = 0; id == QUANTITY_TORQUE && column < frame->columns; column++) {
        const Unit *unit = frame->headings[column].meaning.unit;
        if (unit && (g_str_has_prefix(unit->suffix, "lb_") || g_str_has_prefix(unit->suffix, "us_")))
            return quantity_named("torque_lb_ft").unit;
    }
    return NULL;
}

static bool check_heading(const Frame *frame, const Heading *heading, const Table *table, Report *report)
{
    QuantityId id = heading->meaning.quantity;
    const Quantity *quantity = &quantities[id];
    const char *evidence = "the power column fits";
    const Unit *unit = unit_by_power(table, id);
    if (!unit) {
        evidence = "the file mentions";
        unit = unit_by_notes(report, id);
    }
    if (!unit) {
        evidence = "the fuel's unit suggests";
        unit = unit_by_custom(frame, id);
    }
    if (!unit || unit == quantity->units) {
        report_warn(report, "The column \"%.60s\" gives no unit, and was taken as %s in %s.", heading->text,
                    quantity->noun, quantity->units->symbol);
        return true;
    }
    g_autofree char *option = read_option_stating(id, unit);
    report_refuse(report, option,
                  "The column \"%.60s\" gives no unit, and %s %s. State it: %s=%.60s for %s, or "
                  "col.%s=%.60s for %s.",
                  heading->text, evidence, unit->symbol, option, heading->text, unit->symbol, quantity->name,
                  heading->text, quantity->units->symbol);
    return report_blame(report, heading->text);
}

bool frame_check_assumed_units(const Frame *frame, const Table *table, Report *report)
{
    for (const Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++) {
        const Meaning *meaning = &heading->meaning;
        /* A BSFC that merely comes along harms nothing. */
        bool used = heading->needed || meaning->quantity != QUANTITY_BSFC;
        if (meaning->unit && meaning->claim <= CLAIM_NO_UNIT && used &&
            !check_heading(frame, heading, table, report))
            return false;
    }
    return true;
}
