#include "schema/fields.h"

#include <math.h>

enum { LONGEST_TEXT = 1000 };

static bool failed(const Fields *fields)
{
    return fields->fault->kind != FAULT_NONE;
}

/* RFC 6901. */
static char *pointer_to(const Fields *fields, const char *name)
{
    GString *token = g_string_new(name);
    g_string_replace(token, "~", "~0", 0);
    g_string_replace(token, "/", "~1", 0);
    g_string_prepend_c(token, '/');
    g_string_prepend(token, fields->pointer);
    return g_string_free(token, FALSE);
}

bool fields_refuse(Fields *fields, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *pointer = pointer_to(fields, name);
    return fault_in_member(fields->fault, pointer, "\"%.100s\" %s", name, reason);
}

Fields fields_of_json(json_t *object, Fault *fault)
{
    return (Fields){.object = object, .fault = fault};
}

Fields fields_of_query(json_t *object, Fault *fault)
{
    return (Fields){.object = object, .fault = fault, .textual = true};
}

bool fields_was_asked(const Fields *fields, const char *name)
{
    for (size_t i = 0; i < fields->asked_count; i++)
        if (g_str_equal(fields->asked[i], name))
            return true;
    return false;
}

json_t *fields_take(Fields *fields, const char *name)
{
    if (fields->asked_count < MAX_FIELDS && !fields_was_asked(fields, name))
        fields->asked[fields->asked_count++] = name;
    json_t *value = json_object_get(fields->object, name);
    return failed(fields) || json_is_null(value) ? NULL : value;
}

bool fields_require(Fields *fields, const char *name)
{
    return fields_take(fields, name) || fields_refuse(fields, name, "is required.");
}

static Fields nested(const Fields *parent, json_t *value, const char *pointer)
{
    Fields fields = fields_of_json(json_is_object(value) ? value : NULL, parent->fault);
    g_strlcpy(fields.pointer, pointer, sizeof fields.pointer);
    if (value && !fields.object)
        fault_in_member(parent->fault, pointer, "%s must be an object.", pointer);
    return fields;
}

Fields fields_object(Fields *fields, const char *name)
{
    g_autofree char *pointer = pointer_to(fields, name);
    return nested(fields, fields_take(fields, name), pointer);
}

Fields fields_item(Fields *fields, const char *name, size_t index)
{
    g_autofree char *array = pointer_to(fields, name);
    g_autofree char *pointer = g_strdup_printf("%s/%zu", array, index);
    return nested(fields, json_array_get(fields_take(fields, name), index), pointer);
}

const char *fields_text(Fields *fields, const char *name, const char *fallback)
{
    json_t *value = fields_take(fields, name);
    if (json_is_string(value) && json_string_length(value) <= LONGEST_TEXT)
        return json_string_value(value);
    if (value)
        fields_refuse(fields, name, "must be text of at most %d bytes.", LONGEST_TEXT);
    return fallback;
}

/* NaN unless all of the text is a decimal number. */
static double number_in_text(const char *text)
{
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    return end == text || end[strspn(end, " ")] || strpbrk(text, "xX") ? NAN : number;
}

double fields_to_number(const Fields *fields, const json_t *value)
{
    if (fields->textual && json_is_string(value))
        return number_in_text(json_string_value(value));
    return json_number_or_nan(value);
}

/* `what` completes "must be". */
static bool check_range(Fields *fields, const char *name, const char *what, double number, double min,
                        double max)
{
    if (isfinite(number) && min <= number && number <= max)
        return true;
    if (isinf(min) && isinf(max))
        return fields_refuse(fields, name, "must be %s.", what);
    if (isinf(max))
        return fields_refuse(fields, name, "must be %s, at least %.16g.", what, min);
    return fields_refuse(fields, name, "must be %s from %.16g to %.16g.", what, min, max);
}

double fields_number(Fields *fields, const char *name, double fallback, double min, double max)
{
    json_t *value = fields_take(fields, name);
    double number = fields_to_number(fields, value);
    return value && check_range(fields, name, "a number", number, min, max) ? number : fallback;
}

int64_t fields_integer(Fields *fields, const char *name, int64_t fallback, int64_t min, int64_t max)
{
    const double largest_exact = 0x1p53 - 1;
    json_t *value = fields_take(fields, name);
    double number = fields_to_number(fields, value);
    bool valid = value && check_range(fields, name, "a whole number", number == floor(number) ? number : NAN,
                                      fmax((double)min, -largest_exact), fmin((double)max, largest_exact));
    return valid ? (int64_t)number : fallback;
}

bool fields_flag(Fields *fields, const char *name, bool fallback)
{
    json_t *value = fields_take(fields, name);
    const char *text = fields->textual && json_is_string(value) ? json_string_value(value) : "";
    if (json_is_true(value) || g_ascii_strcasecmp(text, "true") == 0)
        return true;
    if (json_is_false(value) || g_ascii_strcasecmp(text, "false") == 0)
        return false;
    if (value)
        fields_refuse(fields, name, "must be true or false.");
    return fallback;
}

int fields_choice(Fields *fields, const char *name, const char *const *choices, int fallback)
{
    const char *text = fields_text(fields, name, NULL);
    if (!text)
        return fallback;
    for (int i = 0; choices[i]; i++)
        if (g_str_equal(choices[i], text))
            return i;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    fields_refuse(fields, name, "cannot be \"%.100s\". Use one of: %s.", text, list);
    return fallback;
}

static bool check_length(Fields *fields, const char *name, const json_t *value, size_t max_items)
{
    return (json_is_array(value) && json_array_size(value) <= max_items) ||
           fields_refuse(fields, name, "must be a list of at most %zu items.", max_items);
}

json_t *fields_array(Fields *fields, const char *name, size_t max_items)
{
    json_t *value = fields_take(fields, name);
    return value && check_length(fields, name, value, max_items) ? value : NULL;
}

/* A new reference to the member's items, with text split at its commas. */
static json_t *take_list(Fields *fields, const char *name, size_t max_items)
{
    json_t *value = fields_take(fields, name);
    if (!json_is_string(value))
        return json_incref(fields_array(fields, name, max_items));
    g_auto(GStrv) items = g_strsplit(json_string_value(value), ",", (int)MIN(max_items, G_MAXINT - 1) + 1);
    g_autoptr(json_t) list = json_array();
    for (char **item = items; *item; item++)
        json_array_append_new(list, json_string(g_strstrip(*item)));
    return check_length(fields, name, list, max_items) ? g_steal_pointer(&list) : NULL;
}

GArray *fields_numbers(Fields *fields, const char *name, size_t max_items, double min, double max)
{
    g_autoptr(json_t) list = take_list(fields, name, max_items);
    if (!list)
        return NULL;
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < json_array_size(list); i++) {
        double number = fields_to_number(fields, json_array_get(list, i));
        if (!check_range(fields, name, "a list of numbers", number, min, max))
            return NULL;
        g_array_append_val(numbers, number);
    }
    return g_steal_pointer(&numbers);
}

GStrv fields_names(Fields *fields, const char *name, size_t max_items)
{
    g_autoptr(json_t) list = take_list(fields, name, max_items);
    if (!list)
        return NULL;
    g_auto(GStrv) names = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++) {
        names[i] = g_strdup(json_string_value(json_array_get(list, i)));
        if (!names[i]) {
            fields_refuse(fields, name, "must be a list of names.");
            return NULL;
        }
    }
    return g_steal_pointer(&names);
}

bool names_are_all(char *const *names)
{
    return names && names[0] && !names[1] && g_str_equal(names[0], "all");
}

static bool refuse_unknown(Fields *fields, const char *name)
{
    const char *noun = fields->textual ? "parameter" : "member";
    if (fields->asked_count == 0)
        return fields_refuse(fields, name, "is unknown: no %s is taken here.", noun);
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < fields->asked_count; i++)
        g_string_append_printf(known, "%s%s", i > 0 ? ", " : "", fields->asked[i]);
    return fields_refuse(fields, name, "is an unknown %s. Those known here are: %s.", noun, known->str);
}

bool fields_finish(Fields *fields)
{
    for (void *at = json_object_iter(fields->object); at; at = json_object_iter_next(fields->object, at))
        if (!fields_was_asked(fields, json_object_iter_key(at)))
            return refuse_unknown(fields, json_object_iter_key(at));
    return !failed(fields);
}
