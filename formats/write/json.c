#include "formats/write/json.h"

#include <assert.h>

GString *json_key(GString *out, const char *name)
{
    assert(out->len > 0);
    char last = out->str[out->len - 1];
    if (last != '{' && last != '[')
        g_string_append_c(out, ',');
    if (name) {
        json_append_text(out, name);
        g_string_append_c(out, ':');
    }
    return out;
}

static int append_piece(const char *piece, size_t size, void *out)
{
    g_string_append_len(out, piece, (gssize)size);
    return 0;
}

/* jansson's own writer prints a fixed number of digits: 17 make 0.1 ugly, and 15 lose bits. */
void json_append(GString *out, const json_t *value)
{
    if (json_is_real(value)) {
        number_append(out, json_real_value(value));
    } else if (json_is_array(value)) {
        g_string_append_c(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++)
            json_append(json_key(out, NULL), json_array_get(value, i));
        g_string_append_c(out, ']');
    } else if (json_is_object(value)) {
        json_t *object = (json_t *)value;
        g_string_append_c(out, '{');
        for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
            json_append(json_key(out, json_object_iter_key(at)), json_object_iter_value(at));
        g_string_append_c(out, '}');
    } else {
        json_dump_callback(value ? value : json_null(), append_piece, out, JSON_ENCODE_ANY);
    }
}

void json_append_text(GString *out, const char *text)
{
    g_autoptr(json_t) string = json_text_or_null(text);
    json_append(out, string);
}
