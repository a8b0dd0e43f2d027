#include "formats/write/json.h"

#include "formats/write/points.h"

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
