#include "formats/read/options.h"

/* Such as torque_oz_in or fuel_gal_h; not fuel_rail_bar, nor torque_demand_nm. */
static bool has_unknown_unit(const char *name, const char *stem)
{
    /* A load may be in anything, such as a brake's kilograms. */
    if (g_str_equal(stem, quantities[QUANTITY_LOAD_SHARE].stem))
        return false;
    if (heading_meaning(name, "").quantity)
        return true;
    for (QuantityId id = QUANTITY_SPEED; id < QUANTITY_COUNT; id++)
        if (g_str_equal(quantities[id].stem, stem) && heading_unit(name, id))
            return false;
    /* Much is said of the fuel besides its flow, which is a rate. */
    return !g_str_equal(stem, quantities[QUANTITY_FUEL].stem) || heading_unit(name, QUANTITY_TIME);
}

/* A name that states no quantity renames a column. */
static bool check_name(Fields *fields, const char *option, const char *name)
{
    if (quantity_named(name).quantity)
        return true;
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Quantity *quantity = quantities + QUANTITY_SPEED; quantity < quantities + QUANTITY_COUNT;
         quantity++)
        if (g_str_has_prefix(name, quantity->stem) && has_unknown_unit(name, quantity->stem))
            for (const Unit *unit = quantity->units; unit->suffix; unit++)
                g_string_append_printf(known, "%s%s_%s", known->len ? ", " : "", quantity->stem,
                                       unit->suffix);
    if (known->len > 0)
        return fields_refuse(fields, option, "has no known unit. After col., use one of: %s.", known->str);
    g_autofree char *plain = heading_snake_case(name);
    return (*name && g_str_equal(plain, name)) ||
           fields_refuse(fields, option, "must end with a name in snake case, such as col.torque_lb_ft.");
}

/* Text, or a number as text. */
static bool spell(Fields *fields, const char *option, const json_t *value, char *text, size_t size)
{
    if (json_is_integer(value))
        return snprintf(text, size, "%" JSON_INTEGER_FORMAT, json_integer_value(value)) > 0;
    return (json_string_length(value) > 0 && g_strlcpy(text, json_string_value(value), size) < size) ||
           fields_refuse(fields, option, "must be a name of under %zu bytes, or a number from 1.", size);
}

static void take_stated(ReadOptions *options, Fields *fields)
{
    const char *option = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(fields->object, next, option, value)
    {
        if (!g_str_has_prefix(option, STATED_PREFIX))
            continue;
        if (!options->stated)
            options->stated = g_array_new(FALSE, FALSE, sizeof(StatedColumn));
        if (options->stated->len == MAX_STATED_COLUMNS) {
            fields_refuse(fields, option, "is one too many: at most %d columns can be stated.",
                          MAX_STATED_COLUMNS);
            return;
        }
        StatedColumn stated = {0};
        const char *name = option + strlen(STATED_PREFIX);
        if (!check_name(fields, option, name) ||
            !spell(fields, option, value, stated.header, sizeof stated.header))
            return;
        g_strlcpy(stated.name, name, sizeof stated.name);
        g_array_append_val(options->stated, stated);
        json_object_del(fields->object, option);
    }
}

bool read_is_option(const char *name)
{
    static const char *const names[] = {"decimal", "sheet", "block", "matrix_rows", "encoding", NULL};
    return g_str_has_prefix(name, STATED_PREFIX) || g_strv_contains(names, name);
}

char *read_option_stating(QuantityId id, const Unit *unit)
{
    return g_strconcat(STATED_PREFIX, quantities[id].stem, "_", unit->suffix, NULL);
}

void read_options_take(ReadOptions *options, Fields *fields)
{
    /* Points and commas alternate. */
    static const char *const marks[] = {"point", "comma", ".", ",", "dot", NULL};
    int mark = fields_choice(fields, "decimal", marks, -1);
    if (mark >= 0)
        options->decimal = mark % 2 ? ',' : '.';
    options->sheet = fields_text(fields, "sheet", NULL);
    options->block = (size_t)fields_integer(fields, "block", 0, 1, INT32_MAX);
    options->matrix_rows =
        fields_choice(fields, "matrix_rows", (const char *const[]){"speed", "load", NULL}, -1) + 1;
    options->encoding = fields_text(fields, "encoding", NULL);
    /* ICU would take other characters for options, or for the path of a table. */
    const char *name = options->encoding;
    if (name && (!*name || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")]))
        fields_refuse(fields, "encoding",
                      "must be the name of an encoding, such as windows-1252 or gb18030.");
    take_stated(options, fields);
}

static bool states_the_same(const StatedColumn *stated, const StatedColumn *other)
{
    QuantityId id = quantity_named(stated->name).quantity;
    return g_str_equal(stated->name, other->name) || (id && id == quantity_named(other->name).quantity);
}

ReadOptions read_options_inherit(const ReadOptions *options)
{
    ReadOptions all = *options;
    all.stated =
        options->stated ? g_array_copy(options->stated) : g_array_new(FALSE, FALSE, sizeof(StatedColumn));
    const ReadOptions *earlier = options->earlier;
    if (!earlier)
        return all;
    all.decimal_if_ambiguous = earlier->decimal ? earlier->decimal : all.decimal_if_ambiguous;
    all.matrix_rows = all.matrix_rows ? all.matrix_rows : earlier->matrix_rows;
    for (size_t i = 0; earlier->stated && i < earlier->stated->len; i++) {
        StatedColumn stated = g_array_index(earlier->stated, StatedColumn, i);
        stated.inherited = true;
        for (size_t j = 0; j < all.stated->len; j++)
            stated.inherited &= !states_the_same(&stated, &g_array_index(all.stated, StatedColumn, j));
        if (stated.inherited)
            g_array_append_val(all.stated, stated);
    }
    return all;
}

void read_options_clear(ReadOptions *options)
{
    g_clear_pointer(&options->stated, g_array_unref);
}
