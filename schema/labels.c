#include "schema/labels.h"

/* Tags are shown in lists, so they are few and short. */
enum { MAX_TAGS = 32, MAX_TAG_BYTES = 100 };

json_t *labels_read(Fields *fields)
{
    const char *name = fields_text(fields, "name", NULL);
    /* Only a query spells a list with commas. */
    bool is_list = fields->textual || fields_array(fields, "tags", MAX_TAGS);
    g_auto(GStrv) names = is_list ? fields_names(fields, "tags", MAX_TAGS) : NULL;
    json_t *tags = names ? json_names_or_null(names) : NULL;
    for (size_t i = 0; i < json_array_size(tags); i++) {
        size_t length = json_string_length(json_array_get(tags, i));
        if (length == 0 || length > MAX_TAG_BYTES)
            fields_refuse(fields, "tags", "must be a list of texts, each of 1 to %d bytes.", MAX_TAG_BYTES);
    }
    return json_pack("{ss* so*}", "name", name, "tags", tags);
}
