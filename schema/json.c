/* What jansson leaves to its caller. */
#include "schema/fields.h"

#include "formats/write/points.h"

#include <math.h>

/* Real points take about 10 bytes of memory for each byte of JSON; "[{},{},…]" takes 80. */
enum { BUDGET_PER_BYTE = 24, MIN_BUDGET = 8 << 20 };

/* Only counts: jansson does not survive every failed allocation. `feed` ends the input instead. */
static _Thread_local size_t allocated;

static void *allocate(size_t size)
{
    allocated += size;
    return malloc(size);
}

__attribute__((constructor)) static void install_allocator(void)
{
    json_set_alloc_funcs(allocate, free);
    json_object_seed(0);
}

typedef struct {
    const char *text;
    size_t left, budget;
} Source;

static size_t feed(void *buffer, size_t capacity, void *argument)
{
    Source *source = argument;
    size_t size = allocated > source->budget ? 0 : MIN(capacity, source->left);
    memcpy(buffer, source->text, size);
    source->text += size;
    source->left -= size;
    return size;
}

size_t byte_order_mark_size(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\ufeff", 3) == 0 ? 3 : 0;
}

json_t *json_read(const char *text, size_t size, Fault *fault)
{
    if (size > MAX_JSON_BYTES) {
        fault_set(fault, FAULT_TOO_LARGE, "JSON is limited to %d MiB. Send a large table as CSV.",
                  MAX_JSON_BYTES >> 20);
        return NULL;
    }
    size_t mark = byte_order_mark_size(text, size);
    Source source = {text + mark, size - mark, MIN_BUDGET + size * BUDGET_PER_BYTE};
    json_error_t error;
    allocated = 0;
    json_t *value = json_load_callback(feed, &source, JSON_REJECT_DUPLICATES, &error);
    if (allocated > source.budget) {
        g_clear_pointer(&value, json_decref);
        fault_set(fault, FAULT_TOO_LARGE, "The JSON holds too many values. Send a large table as CSV.");
    } else if (!value) {
        fault_set(fault, FAULT_UNREADABLE, "The body is not valid JSON: %s (line %d, column %d).", error.text,
                  error.line, error.column);
    }
    return value;
}

static int append_piece(const char *piece, size_t size, void *out)
{
    g_string_append_len(out, piece, (gssize)size);
    return 0;
}

static void append_members(GString *out, json_t *object)
{
    const char *separator = "";
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at), separator = ",") {
        g_autoptr(json_t) name = json_string_nocheck(json_object_iter_key(at));
        json_append(g_string_append(out, separator), name);
        json_append(g_string_append_c(out, ':'), json_object_iter_value(at));
    }
}

/* jansson prints a fixed number of digits: 17 make 0.1 ugly, and 15 lose bits. */
void json_append(GString *out, json_t *value)
{
    if (json_is_real(value)) {
        number_append(out, json_real_value(value));
    } else if (json_is_array(value)) {
        g_string_append_c(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++)
            json_append(g_string_append(out, i > 0 ? "," : ""), json_array_get(value, i));
        g_string_append_c(out, ']');
    } else if (json_is_object(value)) {
        append_members(g_string_append_c(out, '{'), value);
        g_string_append_c(out, '}');
    } else {
        json_dump_callback(value, append_piece, out, JSON_ENCODE_ANY);
    }
}

json_t *json_number_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_text_or_null(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *json_names_or_null(char *const *names)
{
    if (!names)
        return json_null();
    json_t *array = json_array();
    for (; *names; names++)
        json_array_append_new(array, json_text_or_null(*names));
    return array;
}
