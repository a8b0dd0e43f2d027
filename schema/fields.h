/* Reads the members of a JSON object, or the parameters of a query, with their types and ranges.
 *
 * After a fault every getter returns its fallback, so a caller reads all that it wants and checks once, with
 * `fields_finish`. That also refuses whatever nobody asked for: an unknown name is never ignored.
 * A null member counts as absent. */
#pragma once

#include "base/fault.h"
#include "schema/json.h"

/* More than any reader asks for. One that takes names of the user's choosing removes those members instead.
 */
enum { MAX_FIELDS = 64 };

typedef struct {
    json_t *object; /* borrowed; NULL reads as empty */
    Fault *fault;
    bool textual; /* values may be strings that spell numbers, flags and lists, as in a query */
    char pointer[NAME_SIZE];
    const char *asked[MAX_FIELDS]; /* these must outlive the reader */
    size_t asked_count;
} Fields;

Fields fields_of_json(json_t *object, Fault *fault);
Fields fields_of_query(json_t *object, Fault *fault);
/* The object that is the member `name`, or that is the item `index` of that array. */
Fields fields_object(Fields *fields, const char *name);
Fields fields_item(Fields *fields, const char *name, size_t index);

/* The member itself, borrowed; NULL if absent. */
json_t *fields_take(Fields *fields, const char *name);
bool fields_was_asked(const Fields *fields, const char *name);
/* A member's value as a number; NaN if it is none. */
double fields_to_number(const Fields *fields, const json_t *value);
/* Refuses the absence of a member. */
bool fields_require(Fields *fields, const char *name);

const char *fields_text(Fields *fields, const char *name, const char *fallback);
double fields_number(Fields *fields, const char *name, double fallback, double min, double max);
int64_t fields_integer(Fields *fields, const char *name, int64_t fallback, int64_t min, int64_t max);
bool fields_flag(Fields *fields, const char *name, bool fallback);
/* An index into `choices`, which ends with NULL. */
int fields_choice(Fields *fields, const char *name, const char *const *choices, int fallback);
/* An array of at most `max_items` items, borrowed; NULL if absent. */
json_t *fields_array(Fields *fields, const char *name, size_t max_items);
/* A new array of doubles, from an array or, in a query, a comma-separated list; NULL if absent. */
GArray *fields_numbers(Fields *fields, const char *name, size_t max_items, double min, double max);
/* New strings, from an array or a comma-separated list; NULL if absent. */
GStrv fields_names(Fields *fields, const char *name, size_t max_items);
/* Whether such a list, which may be NULL, is the one word "all". */
bool names_are_all(char *const *names);

/* Blames a member: the sentence is its name followed by the text. Returns false. */
PRINTF_LIKE(3) bool fields_refuse(Fields *fields, const char *name, const char *format, ...);
/* Whether all was well and nothing unknown is left. */
bool fields_finish(Fields *fields);
