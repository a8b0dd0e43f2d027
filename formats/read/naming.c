#include "formats/read/naming.h"

#include <math.h>

static Content column_content(const Frame *frame, size_t column)
{
    Content found = HOLDS_NOTHING;
    for (size_t row = 0; row < frame->row_count && found != HOLDS_NUMBER; row++) {
        Content content = cell_content(frame->pool, frame->headings[column].cells[row]);
        found = content == HOLDS_NOTHING ? found : content;
    }
    return found;
}

/* By its exact header, else its number, else its header however spelled, or without its unit. */
static Heading *find_stated(Frame *frame, const char *wanted, size_t *matches)
{
    Heading *found = NULL;
    guint64 number = 0;
    for (int pass = 0; pass < 3 && !found; pass++) {
        if (pass == 1 && g_ascii_string_to_unsigned(wanted, 10, 1, MAX(frame->columns, 1), &number, NULL))
            return number <= frame->columns ? &frame->headings[number - 1] : NULL;
        for (Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++) {
            g_autofree char *text = g_strndup(heading->text, strcspn(heading->text, pass == 2 ? "([" : ""));
            if (pass == 0 ? g_str_equal(text, wanted) : heading_is_called(text, wanted)) {
                found = heading;
                ++*matches;
            }
        }
    }
    return found;
}

static bool apply_stated(Frame *frame, const StatedColumn *stated, Report *report)
{
    g_autofree char *option = g_strconcat("col.", stated->name, NULL);
    size_t matches = 0;
    Heading *heading = find_stated(frame, stated->header, &matches);
    if (!heading || matches > 1)
        return report_refuse(
            report, option, "%s names \"%.60s\", but %s. Give a header or a column's number.", option,
            stated->header, heading ? "several columns are called so" : "there is no such column");
    if (heading->meaning.claim == CLAIM_STATED)
        return report_refuse(report, option, "Two options say what \"%.60s\" is. Remove one.", heading->text);

    heading->meaning = quantity_named(stated->name);
    heading->meaning.claim = CLAIM_STATED;
    if (!heading->meaning.quantity) {
        heading->name = g_strdup(stated->name);
        return true;
    }
    const Unit *written =
        heading_unit(*heading->unit ? heading->unit : heading->text, heading->meaning.quantity);
    if (written && written != heading->meaning.unit)
        report_warn(report, "\"%.60s\" was read in %s, as %s says, though its heading says %s.",
                    heading->text, heading->meaning.unit->symbol, option, written->symbol);
    return true;
}

static bool is_input(const Heading *heading, const ReadOptions *options)
{
    for (char *const *input = options->inputs; input && *input; input++)
        if ((heading->name && g_str_equal(heading->name, *input)) || heading_is_called(heading->text, *input))
            return true;
    return false;
}

static void find_meaning(Heading *heading)
{
    heading->meaning = heading_meaning(heading->text, heading->unit);
    Claim claim = heading->meaning.claim;
    /* "Fuel" over words is the kind of fuel; "Torque" over words is torque that cannot be read. */
    bool believed = heading->content == HOLDS_NUMBER ||
                    (heading->content == HOLDS_WORDS && (claim >= CLAIM_NAMED || claim == CLAIM_NO_UNIT));
    if (!believed)
        heading->meaning = (Meaning){0};
}

/* The column with the best claim to a quantity, and any rival with as good a one. */
typedef struct {
    Heading *best, *rival;
} Claimants;

static Claimants find_claimants(Frame *frame, QuantityId id)
{
    Claimants found = {0};
    for (Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++) {
        const Meaning *meaning = &heading->meaning;
        if (meaning->quantity != id)
            continue;
        /* The same quantity in a second unit is no rival. */
        if (!found.best || meaning->claim > found.best->meaning.claim)
            found = (Claimants){.best = heading};
        else if (meaning->claim == found.best->meaning.claim &&
                 (meaning->unit == found.best->meaning.unit || meaning->claim == CLAIM_STATED))
            found.rival = heading;
    }
    return found;
}

static bool refuse_unit(const Heading *heading, QuantityId id, Report *report)
{
    const Quantity *quantity = &quantities[id];
    g_autoptr(GString) others = g_string_new(NULL);
    for (const Unit *unit = quantity->units + 1; unit->suffix; unit++)
        g_string_append_printf(others, "%scol.%s_%s", others->len ? ", " : "", quantity->stem, unit->suffix);
    if (id == QUANTITY_FUEL)
        g_string_append(others, ", col.fuel_l_h, col.fuel_us_gal_h");
    g_autofree char *option = g_strconcat("col.", quantity->name, NULL);
    report_refuse(
        report, option,
        "The column \"%.60s\" may be the %s, but its heading does not say so with a known unit. State it: "
        "%s=%.60s for %s, or one of %s.",
        heading->text, quantity->noun, option, heading->text, quantity->units->symbol, others->str);
    return report_blame(report, heading->text);
}

static bool refuse_rivals(const Frame *frame, Claimants claimants, Report *report)
{
    const Meaning *meaning = &claimants.best->meaning;
    const Quantity *quantity = &quantities[meaning->quantity];
    g_autofree char *option = g_strdup_printf("col.%s_%s", quantity->stem, meaning->unit->suffix);
    return report_refuse(
        report, option,
        "Both \"%.60s\" and \"%.60s\" could be the %s. Choose one by its number: %s=%td or %s=%td.",
        claimants.best->text, claimants.rival->text, quantity->noun, option,
        claimants.best - frame->headings + 1, option, claimants.rival - frame->headings + 1);
}

/* Without its speed or load, a table would pass for a map of the other alone. */
static bool check_mentions(const Frame *frame, Family missing, Report *report)
{
    for (const Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++)
        for (QuantityId id = QUANTITY_SPEED; !heading->name && id <= QUANTITY_BMEP; id++)
            if (quantities[id].family == missing && heading->content == HOLDS_NUMBER &&
                heading_mentions(heading->text, id))
                return refuse_unit(heading, id, report);
    return missing != FAMILY_SPEED || !frame->speed_subtitle ||
           report_refuse(report, "col.speed_rpm",
                         "The speed stands between the rows, as on line %zu. Give it a column of its own, "
                         "filled in every row.",
                         frame->speed_subtitle);
}

/* Names the column that holds each quantity. The first of each family is needed. */
static bool award_quantities(Frame *frame, const ReadOptions *options, Report *report)
{
    bool found[FAMILY_COUNT] = {[FAMILY_NONE] = true};
    const Heading *doubtful[FAMILY_COUNT] = {0};
    for (QuantityId id = QUANTITY_SPEED; id < QUANTITY_COUNT; id++) {
        Family family = quantities[id].family;
        Claimants claimants = find_claimants(frame, id);
        Heading *best = claimants.best;
        if (best && !best->meaning.unit && !doubtful[family] && !is_input(best, options))
            doubtful[family] = best;
        if (!best || !best->meaning.unit)
            continue;
        best->needed = !found[family] && (family != FAMILY_FUEL || options->measurements);
        if (claimants.rival && (best->needed || best->meaning.claim == CLAIM_STATED))
            return refuse_rivals(frame, claimants, report);
        best->name = g_strdup(quantities[id].name);
        found[family] = true;
    }
    /* A table without speed and load has a greater fault than its fuel's unit. */
    if (!found[FAMILY_SPEED] && !found[FAMILY_LOAD] && !options->inputs)
        doubtful[FAMILY_FUEL] = NULL;
    for (Family family = FAMILY_SPEED; options->measurements && family < FAMILY_COUNT; family++) {
        if (!found[family] && doubtful[family])
            return refuse_unit(doubtful[family], doubtful[family]->meaning.quantity, report);
        if (!found[family] && !options->inputs && !check_mentions(frame, family, report))
            return false;
    }
    return true;
}

/* Any other column keeps its header, numbered if that is taken or would pass for a quantity. */
static void name_others(Frame *frame)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t column = 0; column < frame->columns; column++)
        if (frame->headings[column].name)
            g_hash_table_add(taken, frame->headings[column].name);
    for (size_t column = 0; column < frame->columns; column++) {
        Heading *heading = &frame->headings[column];
        if (heading->name)
            continue;
        heading->meaning = (Meaning){0};
        g_autofree char *name = heading_snake_case(heading->text);
        heading->name = *name ? g_strdup(name) : g_strdup_printf("column_%zu", column + 1);
        for (size_t copy = 2; g_hash_table_contains(taken, heading->name) ||
                              quantity_named(heading->name).claim == CLAIM_CANONICAL;
             copy++) {
            g_free(heading->name);
            heading->name = g_strdup_printf("%s_%zu", *name ? name : "column", copy);
        }
        g_hash_table_add(taken, heading->name);
    }
}

static bool check_labelled(const Frame *frame, Report *report)
{
    static const char *const examples[] = {"col.torque_nm", "col.speed_rpm", "col.bsfc_g_kwh"};
    for (size_t column = 0; column < MIN(frame->columns, COUNT_OF(examples)); column++)
        if (frame->headings[column].unlabelled && frame->headings[column].meaning.claim != CLAIM_STATED)
            return report_refuse(
                report, examples[column],
                "The file looks like a matrix, but it is not clear what is in its %s. Its left edge "
                "is column 1, its top edge 2 and its cells 3: state each, such as "
                "col.torque_nm=1&col.speed_rpm=2&col.bsfc_g_kwh=3.",
                frame->headings[column].text);
    return true;
}

bool frame_name(Frame *frame, const ReadOptions *options, Report *report)
{
    for (size_t column = 0; column < frame->columns; column++) {
        Heading *heading = &frame->headings[column];
        json_array_append_new(report->headers, *heading->text ? json_text_or_null(heading->text)
                                                              : json_sprintf("%zu", column + 1));
        heading->content = column_content(frame, column);
        find_meaning(heading);
    }
    for (size_t i = 0; options->stated && i < options->stated->len; i++)
        if (!apply_stated(frame, &g_array_index(options->stated, StatedColumn, i), report))
            return false;
    if (!check_labelled(frame, report) || !award_quantities(frame, options, report))
        return false;
    name_others(frame);
    for (size_t column = 0; column < frame->columns; column++)
        frame->headings[column].needed |= is_input(&frame->headings[column], options);
    return true;
}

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
        double derived = speed[row] * torque[row] * factor * M_PI / 30000;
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
    const char *witness = "the power column fits";
    const Unit *unit = unit_by_power(table, id);
    if (!unit) {
        witness = "the file mentions";
        unit = unit_by_notes(report, id);
    }
    if (!unit) {
        witness = "the fuel's unit suggests";
        unit = unit_by_custom(frame, id);
    }
    if (!unit || unit == quantity->units) {
        report_warn(report, "The column \"%.60s\" gives no unit, and was taken as %s in %s.", heading->text,
                    quantity->noun, quantity->units->symbol);
        return true;
    }
    g_autofree char *option = g_strdup_printf("col.%s_%s", quantity->stem, unit->suffix);
    report_refuse(report, option,
                  "The column \"%.60s\" gives no unit, and %s %s. State it: %s=%.60s for %s, or "
                  "col.%s=%.60s for %s.",
                  heading->text, witness, unit->symbol, option, heading->text, unit->symbol, quantity->name,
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
