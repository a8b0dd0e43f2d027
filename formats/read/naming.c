#include "formats/read/naming.h"

#include <math.h>

static Content column_content(const Frame *frame, size_t column)
{
    Content found = HOLDS_NOTHING;
    for (size_t row = 0; row < frame->row_count && found != HOLDS_NUMBER; row++) {
        Cell cell = frame->headings[column].cells[row];
        if (found == HOLDS_WORDS && isnan(cell_estimate(frame->pool, cell)))
            continue;
        Content content = cell_content(frame->pool, cell);
        found = content == HOLDS_NOTHING ? found : content;
    }
    return found;
}

/* Where the column's unit is written, if anywhere. */
static const char *unit_text(const Heading *heading)
{
    return *heading->unit ? heading->unit : heading->text;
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

/* A heading that gives another unit by itself is not the one that was settled for an earlier file. */
static bool still_fits(const Heading *heading, const StatedColumn *stated)
{
    Meaning meaning = quantity_named(stated->name);
    bool as_before = !*heading->unit && heading_is_called(heading->text, stated->header);
    const char *text = as_before ? "" : unit_text(heading);
    const Unit *written = meaning.quantity ? heading_unit(text, meaning.quantity) : NULL;
    return heading->meaning.claim != CLAIM_STATED && (!written || written == meaning.unit);
}

static bool apply_stated(Frame *frame, const StatedColumn *stated, Report *report)
{
    g_autofree char *option = g_strconcat(STATED_PREFIX, stated->name, NULL);
    size_t matches = 0;
    Heading *heading = find_stated(frame, stated->header, &matches);
    if (stated->inherited && (!heading || matches > 1 || !still_fits(heading, stated)))
        return true;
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
    const Unit *written = heading_unit(unit_text(heading), heading->meaning.quantity);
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

static bool is_canonical(const Heading *heading)
{
    g_autofree char *name = heading_snake_case(heading->text);
    return quantity_named(name).claim == CLAIM_CANONICAL;
}

static bool stays_verbatim(const Heading *heading, const ReadOptions *options)
{
    Family family = quantities[heading->meaning.quantity].family;
    bool asked = is_input(heading, options) || (heading->meaning.quantity && options->inputs &&
                                                g_strv_contains((const char *const *)options->inputs,
                                                                quantities[heading->meaning.quantity].name));
    return options->verbatim && family != FAMILY_SPEED && family != FAMILY_LOAD && !asked;
}

static bool holds_percentages(const Frame *frame, const Heading *heading)
{
    for (size_t row = 0; heading->content == HOLDS_NUMBER && row < frame->row_count; row++)
        if (cell_content(frame->pool, heading->cells[row]) == HOLDS_NUMBER)
            return cell_is_percentage(frame->pool, heading->cells[row]);
    return false;
}

static void find_meaning(const Frame *frame, Heading *heading)
{
    if (!*heading->unit && holds_percentages(frame, heading) && !strchr(heading->text, '%')) {
        g_free(heading->unit);
        heading->unit = g_strdup("%");
    }
    if (!heading->meaning.quantity)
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

/* The same quantity in a second unit is no rival. A heading that names its fuel is one of several, whether or
 * not the others' fuels are known words. */
static bool is_rival(const Heading *heading, const Heading *best)
{
    const Meaning *own = &heading->meaning, *other = &best->meaning;
    if (own->quantity == other->quantity && own->claim == other->claim)
        return own->unit == other->unit || own->claim == CLAIM_STATED;
    return other->claim == CLAIM_WEAK && heading_has_word(best->text, fuel_names, false) &&
           heading_mentions(heading->text, other->quantity) &&
           heading_unit(unit_text(heading), other->quantity) == other->unit;
}

static Claimants find_claimants(Frame *frame, QuantityId id)
{
    Claimants found = {0};
    Heading *end = frame->headings + frame->columns;
    for (Heading *heading = frame->headings; heading < end; heading++)
        if (heading->meaning.quantity == id &&
            (!found.best || heading->meaning.claim > found.best->meaning.claim))
            found.best = heading;
    for (Heading *heading = frame->headings; found.best && heading < end; heading++)
        if (heading != found.best && is_rival(heading, found.best))
            found.rival = heading;
    return found;
}

static bool refuse_unit(const Heading *heading, QuantityId id, Report *report)
{
    const Quantity *quantity = &quantities[id];
    const Unit *written = heading_unit(unit_text(heading), id);
    if (written) {
        g_autofree char *option = read_option_stating(id, written);
        report_refuse(report, option,
                      "The column \"%.60s\" may be the %s in %s, but its heading is not a known one. If it "
                      "is, state %s=%.60s.",
                      heading->text, quantity->noun, written->symbol, option, heading->text);
        return report_blame(report, heading->text);
    }
    g_autoptr(GString) others = g_string_new(NULL);
    for (const Unit *unit = quantity->units + 1; unit->suffix; unit++)
        g_string_append_printf(others, "%scol.%s_%s", others->len ? ", " : "", quantity->stem, unit->suffix);
    if (id == QUANTITY_FUEL)
        g_string_append(others, ", col.fuel_l_h, col.fuel_us_gal_h");
    g_autofree char *option = read_option_stating(id, quantity->units);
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
    g_autofree char *option = read_option_stating(meaning->quantity, meaning->unit);
    return report_refuse(
        report, option,
        "Both \"%.60s\" and \"%.60s\" could be the %s. Choose one by its number: %s=%td or %s=%td.",
        claimants.best->text, claimants.rival->text, quantity->noun, option,
        claimants.best - frame->headings + 1, option, claimants.rival - frame->headings + 1);
}

/* How much a heading that is not understood as a whole suggests a quantity: by a word, a unit, or both. */
static int resemblance(const Heading *heading, QuantityId id)
{
    bool word = heading_mentions(heading->text, id), unit = heading_unit(unit_text(heading), id);
    /* Emissions have the units of fuel, and heat that of power; "fuel" stands beside its pressure too. */
    if (quantities[id].family == FAMILY_FUEL)
        return 3 * (word && unit);
    return 2 * word + (unit && (word || id <= QUANTITY_TORQUE));
}

/* Without its speed or load, a table would pass for a map of the other alone. */
static bool check_mentions(const Frame *frame, Family missing, Report *report)
{
    const Heading *likeliest = NULL;
    QuantityId likeliest_id = QUANTITY_NONE;
    int max = 0;
    for (const Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++)
        for (QuantityId id = QUANTITY_SPEED; !heading->name && id < QUANTITY_COUNT; id++) {
            int score = quantities[id].family == missing && heading->content == HOLDS_NUMBER &&
                                !name_is_prediction(heading->text)
                            ? resemblance(heading, id)
                            : 0;
            if (score > max) {
                max = score;
                likeliest = heading;
                likeliest_id = id;
            }
        }
    if (likeliest)
        return refuse_unit(likeliest, likeliest_id, report);
    return missing != FAMILY_SPEED || !frame->speed_subtitle ||
           fault_set(report->fault, FAULT_UNUSABLE,
                     "The speed stands between the rows, as above line %zu, but not in one form. Write each "
                     "title like \"1500 rpm\", or give the speed a column.",
                     frame->speed_subtitle);
}

/* Whether BSFC has a column, which settles what rival fuel flows would leave open. */
static bool has_bsfc(Frame *frame)
{
    Claimants claimants = find_claimants(frame, QUANTITY_BSFC);
    return claimants.best && claimants.best->meaning.unit && !claimants.rival;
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
        if (id == QUANTITY_FUEL && claimants.rival && best->meaning.claim != CLAIM_STATED && has_bsfc(frame))
            continue;
        best->needed = !found[family] && (family != FAMILY_FUEL || options->measurements);
        if (claimants.rival && (best->needed || best->meaning.claim == CLAIM_STATED))
            return refuse_rivals(frame, claimants, report);
        /* What is sent back keeps its unit, and so its own name. */
        if (stays_verbatim(best, options) && best->meaning.unit != quantities[id].units)
            continue;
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

/* A hidden column may be stale, or only out of the way. So it holds a quantity only where no visible column
 * has that family, or where it is stated. */
static void settle_hidden(Frame *frame, Report *report)
{
    bool shown[FAMILY_COUNT] = {0};
    for (const Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++)
        shown[quantities[heading->meaning.quantity].family] |= !heading->hidden && heading->meaning.unit;
    for (Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++) {
        Family family = quantities[heading->meaning.quantity].family;
        if (!heading->hidden || family == FAMILY_NONE || heading->meaning.claim == CLAIM_STATED)
            continue;
        report_warn(report, "The workbook hides the column \"%.60s\". %s", heading->text,
                    shown[family] ? "A visible one was used in its place; col.NAME overrules that."
                                  : "It was read, as no visible one can take its place.");
        if (shown[family])
            heading->meaning = (Meaning){0};
    }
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

static bool has_family(const Frame *frame, Family family)
{
    for (const Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++)
        if (quantities[heading->meaning.quantity].family == family)
            return true;
    return false;
}

static bool lies_within(const Frame *frame, const Heading *heading, double min, double max)
{
    for (size_t row = 0; row < frame->row_count; row++) {
        double value = cell_estimate(frame->pool, heading->cells[row]);
        if (!(value >= min && value <= max))
            return false;
    }
    return true;
}

static Heading *find_unnamed(const Frame *frame, bool is_label)
{
    for (Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++)
        if (heading->is_label == is_label && heading->content == HOLDS_NUMBER && !heading->meaning.claim)
            return heading;
    return NULL;
}

/* Bare numbers over blocks are what the blocks lack: their speed, or the BSFC of digitised contours. Like any
 * quantity without a unit, that is reported. The axes of contours are seldom named, and are asked for. */
static bool name_bare_labels(Frame *frame, Report *report)
{
    /* From 55 % efficiency to the outermost contour that maps show; from a ship's engine to a racing one. */
    const double min_bsfc = 150, max_bsfc = 2000, min_rpm = 300, max_rpm = 20000;
    Heading *label = find_unnamed(frame, true), *axis = find_unnamed(frame, false);
    bool has_speed = has_family(frame, FAMILY_SPEED), has_fuel = has_family(frame, FAMILY_FUEL);
    if (!label || !g_str_equal(label->text, BARE_LABEL) || (has_speed && has_fuel) ||
        !lies_within(frame, label, has_fuel ? min_rpm : min_bsfc, has_fuel ? max_rpm : max_bsfc))
        return true;
    QuantityId id = has_fuel ? QUANTITY_SPEED : QUANTITY_BSFC;
    label->meaning = (Meaning){id, quantities[id].units, CLAIM_WEAK_NO_UNIT};
    if (has_fuel || !axis || (has_speed && has_family(frame, FAMILY_LOAD)))
        return true;
    const char *option = has_speed ? "col.torque_nm" : "col.speed_rpm";
    report_refuse(report, option,
                  "The file looks like contours of BSFC, but it is not clear what \"%.60s\" is. State each "
                  "axis with its unit, such as %s=%.60s.",
                  axis->text, option, axis->text);
    return report_blame(report, axis->text);
}

static bool check_labelled(const Frame *frame, Report *report)
{
    for (const Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++) {
        if (!heading->unlabelled || heading->meaning.claim == CLAIM_STATED)
            continue;
        const char *option = heading->in_matrix               ? "col.bsfc_g_kwh"
                             : has_family(frame, FAMILY_LOAD) ? "col.speed_rpm"
                                                              : "col.torque_nm";
        report_refuse(
            report, option,
            "The file looks like a matrix, but it is not clear what is in its %s. Its left edge "
            "is column 1, its top edge 2 and its cells 3: state each with its unit, such as %s=%td.",
            heading->text, option, heading - frame->headings + 1);
        return report_blame(report, heading->text);
    }
    return true;
}

static void add_samples(const Frame *frame, const Heading *heading, Report *report)
{
    enum { SAMPLES = 3 };
    json_t *cells = json_array();
    for (size_t row = 0; row < MIN(frame->row_count, SAMPLES); row++) {
        g_autofree char *text = cell_spelled(frame->pool, heading->cells[row]), *line = heading_tidied(text);
        json_array_append_new(cells, json_string(line));
    }
    json_array_append_new(report->samples, cells);
}

bool frame_name(Frame *frame, const ReadOptions *options, Report *report)
{
    for (size_t column = 0; column < frame->columns; column++) {
        Heading *heading = &frame->headings[column];
        json_array_append_new(report->headers, *heading->text ? json_text_or_null(heading->text)
                                                              : json_sprintf("%zu", column + 1));
        heading->content = column_content(frame, column);
        find_meaning(frame, heading);
        /* A model's input keeps its name, such as load_w, even where such a heading has a meaning now. */
        if (!options->measurements && is_input(heading, options) && !is_canonical(heading))
            heading->meaning = (Meaning){0};
        add_samples(frame, heading, report);
    }
    for (size_t i = 0; options->stated && i < options->stated->len; i++)
        if (!apply_stated(frame, &g_array_index(options->stated, StatedColumn, i), report))
            return false;
    settle_hidden(frame, report);
    if (!name_bare_labels(frame, report) || !check_labelled(frame, report) ||
        !award_quantities(frame, options, report))
        return false;
    name_others(frame);
    for (Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++) {
        heading->needed |= options->measurements && is_input(heading, options);
        heading->verbatim = stays_verbatim(heading, options);
    }
    return true;
}
