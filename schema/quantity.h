/* The quantities that have a canonical name, their units, and the headings that stand for them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Within the loads and within the fuel quantities, the more directly measured comes first. */
typedef enum {
    QUANTITY_NONE,
    QUANTITY_SPEED,
    QUANTITY_TORQUE,
    QUANTITY_POWER,
    QUANTITY_BMEP,
    QUANTITY_FUEL,
    QUANTITY_BSFC,
    QUANTITY_FUEL_VOLUME,
    QUANTITY_FUEL_STROKE,
    QUANTITY_EFFICIENCY,
    QUANTITY_LOAD_SHARE,
    QUANTITY_HEATING_VALUE,
    QUANTITY_FULL_LOAD,
    QUANTITY_MOTORING,
    QUANTITY_TIME,
    QUANTITY_COUNT,
} QuantityId;

/* A point needs one quantity of each family but the first. */
typedef enum { FAMILY_NONE, FAMILY_SPEED, FAMILY_LOAD, FAMILY_FUEL, FAMILY_COUNT } Family;

/* Lists of words are separated by spaces, and spelled in lower case without accents or punctuation. */
typedef struct {
    const char *suffix; /* after the quantity's stem, in a name such as torque_lb_ft */
    const char *symbol;
    double factor; /* to the canonical unit */
    const char *spellings;
} Unit;

typedef struct {
    const char *name, *stem, *noun;
    Family family;
    bool unit_optional;  /* a heading without a unit is taken to be in the canonical one */
    const Unit *units;   /* the canonical one first; the last has no suffix */
    const char *words;   /* what names it */
    const char *symbols; /* what names it, unless another column has a better claim */
    const char *hints;   /* the same, but only beside one of its units */
    const char *telling; /* units that name it by themselves */
} Quantity;

extern const Quantity quantities[QUANTITY_COUNT];
/* Words that may stand beside a quantity's name; those of the second list weaken a column's claim. */
extern const char neutral_words[], weakening_words[];
/* Kinds of fuel, such as diesel. */
extern const char fuel_names[];

/* How sure it is that a column holds a quantity. */
typedef enum {
    CLAIM_NONE,
    CLAIM_UNKNOWN_UNIT,
    CLAIM_WEAK_NO_UNIT,
    CLAIM_NO_UNIT,
    CLAIM_WEAK,
    CLAIM_NAMED,
    CLAIM_CANONICAL,
    CLAIM_STATED, /* by the user */
} Claim;

typedef struct {
    QuantityId quantity;
    const Unit *unit; /* NULL if it is unknown, or absent and not optional */
    Claim claim;
} Meaning;

/* Of the options col.NAME=HEADER, by which the user states what a column is. */
#define STATED_PREFIX "col."

/* What a name such as fuel_g_s states; CLAIM_NONE for any other. */
Meaning quantity_named(const char *name);
/* Its quantity's name in the canonical unit, or the name itself if it states none. */
const char *name_canonical(const char *name);
Family name_family(const char *name);
/* The symbol of the unit with which a name ends, such as "g/kWh" for nox_g_kwh; "" if there is none. */
const char *unit_of_name(const char *name);
/* Of settings and responses, which are never converted. The last has no suffix. */
extern const Unit other_units[];
/* The unit of that quantity with this symbol; the canonical one if there is none. */
const Unit *unit_of_symbol(QuantityId quantity, const char *symbol);
/* Whether this service wrote it, beside the blank columns of a bench sheet or in a table of predictions. */
bool name_is_prediction(const char *name);

/* heading.c */

/* A new string, on one line and of bounded length. */
char *heading_tidied(const char *text);
/* `unit` is from a row of units, or "". */
Meaning heading_meaning(const char *heading, const char *unit);
/* The unit of that quantity with which a text ends; NULL if there is none. */
const Unit *heading_unit(const char *heading, QuantityId quantity);
/* Of that quantity's units that stand anywhere in a text, the last in its list; NULL if there is none. */
const Unit *heading_last_unit_within(const char *text, QuantityId quantity);
/* Whether one of its words names that quantity. */
bool heading_mentions(const char *heading, QuantityId quantity);
/* Whether one of its words is in a list; with `as_prefix`, also if it only starts with one. */
bool heading_has_word(const char *heading, const char *words, bool as_prefix);
/* Whether a name or its unit says that the engine produced it, such as an emission. */
bool heading_is_response(const char *name, const char *unit);
bool heading_is_unit(const char *heading);
/* Whether a heading is one of a list of words. */
bool heading_is_one_of(const char *heading, const char *words);
/* Whether a heading has nothing but words from a list. */
bool heading_is_made_of(const char *heading, const char *words);
/* A new string, short enough to be numbered and still be a column's name; it may be empty. */
char *heading_snake_case(const char *heading);
/* Whether a header is the one that the user wrote in an option. */
bool heading_is_called(const char *heading, const char *wanted);
/* A new string of what the closing brackets hold; NULL if the heading does not end with any. */
char *heading_bracketed(const char *heading);
