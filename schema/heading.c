/* What a heading means. All of it must be accounted for, as a name, neutral words and a unit, so that
 * "turbo speed" is no speed and "NOx [g/kWh]" no BSFC. */
#include "base/fault.h"
#include "schema/quantity.h"

#include <glib.h>

/* A heading in lower case, without accents, with one space between its words. */
enum { KEY_SIZE = 64, LONGEST_HEADING = 256 };
typedef struct {
    char text[KEY_SIZE];
    size_t length;
} Key;

/* A set of offsets into a key, a bit each: how far it can have been read. */
typedef uint64_t Offsets;
enum { AT_START = 1 };

char *heading_tidied(const char *text)
{
    char *heading = g_utf8_make_valid(text, (gssize)strnlen(text, LONGEST_HEADING - 4));
    return g_strstrip(g_strdelimit(heading, "\r\n\t", ' '));
}

/* "mNm" must not read as "M [Nm]". */
static bool starts_word(gunichar previous, gunichar letter)
{
    return (g_unichar_islower(previous) && g_unichar_isupper(letter) &&
            !(previous == 'm' && letter == 'N')) ||
           g_unichar_iswide(previous) != g_unichar_iswide(letter);
}

/* Spelled as a key is, at any length. */
static GString *words_of(const char *text)
{
    g_autofree char *plain = g_utf8_normalize(text, -1, G_NORMALIZE_NFKD);
    GString *words = g_string_sized_new(KEY_SIZE);
    gunichar previous = ' ';
    for (const char *at = plain; at && *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (g_unichar_ismark(letter) || g_unichar_type(letter) == G_UNICODE_MODIFIER_LETTER)
            continue;
        bool kept = g_unichar_isalnum(letter) || letter == '%';
        if (kept && words->len > 0 && (!g_unichar_isalnum(previous) || starts_word(previous, letter)))
            g_string_append_c(words, ' ');
        if (letter == '%')
            g_string_append(words, "pct");
        else if (kept)
            g_string_append_unichar(words, g_unichar_tolower(letter));
        previous = letter;
    }
    g_string_replace(words, " per ", " ", 0);
    return words;
}

/* Too long a heading gives an empty key, which means nothing. */
static Key key_of(const char *heading)
{
    Key key = {0};
    if (strnlen(heading, LONGEST_HEADING) == LONGEST_HEADING)
        return key;
    g_autoptr(GString) words = words_of(heading);
    if (words->len < KEY_SIZE)
        key.length = g_strlcpy(key.text, words->str, KEY_SIZE);
    return key;
}

/* Spaces in the key do not count, but a word of one or two letters must stand alone. */
static Offsets after_word(const Key *key, size_t start, const char *word, size_t length)
{
    const char *at = key->text + start;
    for (size_t i = 0; i < length; i++) {
        if (*at++ != word[i])
            return 0;
        at += *at == ' ';
    }
    bool alone = (start == 0 || key->text[start - 1] == ' ') && (*at == '\0' || at[-1] == ' ');
    return length > 2 || alone ? (Offsets)1 << (at - key->text) : 0;
}

static Offsets after_one(const Key *key, Offsets from, const char *words)
{
    Offsets reached = 0;
    for (; from; from &= from - 1) {
        size_t start = (size_t)__builtin_ctzll(from);
        for (const char *word = words; start < key->length && (word = strchr(word, key->text[start])); word++)
            if (word == words || word[-1] == ' ')
                reached |= after_word(key, start, word, strcspn(word, " "));
    }
    return reached;
}

/* After any number of words from the lists, which end with NULL. */
static Offsets after_any(const Key *key, Offsets from, const char *const *lists)
{
    for (Offsets fresh = from; fresh;) {
        Offsets reached = 0;
        for (const char *const *list = lists; *list; list++)
            reached |= after_one(key, fresh, *list);
        fresh = reached & ~from;
        from |= reached;
    }
    return from;
}

static bool at_end(const Key *key, Offsets offsets)
{
    return key->length > 0 && offsets >> key->length & 1;
}

/* The unit that makes up the rest of the key. It may be given twice, as in "rpm [1/min]". */
static const Unit *unit_after(const Key *key, Offsets from, const Quantity *quantity)
{
    for (const Unit *unit = quantity->units; from && unit->suffix; unit++) {
        Offsets once = after_one(key, from, unit->spellings);
        if (at_end(key, once | after_one(key, once, unit->spellings)))
            return unit;
    }
    return NULL;
}

/* `lead` is what neutral words can reach; `weak_lead`, those and the weakening ones. */
static Meaning meaning_as(const Key *key, Offsets lead, Offsets weak_lead, QuantityId id)
{
    const Quantity *quantity = &quantities[id];
    const char *const tail[] = {weakening_words, quantity->hints,   neutral_words,
                                quantity->words, quantity->symbols, NULL};
    const char *const *plain_tail = tail + 2;
    Offsets named = after_any(key, after_one(key, lead, quantity->words), plain_tail);
    Offsets weak = after_any(
        key, after_one(key, weak_lead, quantity->words) | after_one(key, weak_lead, quantity->symbols), tail);
    Offsets hinted = after_any(key, after_one(key, weak_lead, quantity->hints), tail);
    if (at_end(key, after_one(key, weak_lead, quantity->telling)))
        hinted |= weak_lead;

    const Unit *unit = unit_after(key, named, quantity);
    if (unit)
        return (Meaning){id, unit, CLAIM_NAMED};
    unit = unit_after(key, weak | hinted, quantity);
    if (unit)
        return (Meaning){id, unit, CLAIM_WEAK};
    if (!at_end(key, weak))
        return (Meaning){0};
    if (!quantity->unit_optional)
        return (Meaning){id, NULL, CLAIM_UNKNOWN_UNIT};
    return (Meaning){id, quantity->units, at_end(key, named) ? CLAIM_NO_UNIT : CLAIM_WEAK_NO_UNIT};
}

static Meaning meaning_of(const char *text)
{
    Key key = key_of(text);
    const char *const lists[] = {weakening_words, neutral_words, NULL};
    Offsets lead = after_any(&key, AT_START, lists + 1), weak_lead = after_any(&key, lead, lists);
    Meaning best = {0};
    for (QuantityId id = QUANTITY_SPEED; id < QUANTITY_COUNT; id++) {
        Meaning meaning = meaning_as(&key, lead, weak_lead, id);
        if (meaning.claim > best.claim)
            best = meaning;
    }
    return best;
}

/* Where the brackets that close a heading open; NULL if there are none. */
static const char *last_brackets(const char *heading)
{
    int depth = 0;
    for (size_t i = strlen(heading); i-- > 0;) {
        depth += (heading[i] == ')' || heading[i] == ']') - (heading[i] == '(' || heading[i] == '[');
        if (depth <= 0)
            return depth == 0 && strchr("([", heading[i]) ? heading + i : NULL;
    }
    return NULL;
}

char *heading_bracketed(const char *heading)
{
    const char *open = last_brackets(heading);
    return open ? g_strstrip(g_strndup(open + 1, strlen(open) - 2)) : NULL;
}

Meaning heading_meaning(const char *heading, const char *unit)
{
    Meaning meaning = quantity_named(heading);
    if (meaning.claim && !*unit)
        return meaning;
    /* Under a heading that has its unit, other words describe it. */
    if (*unit && !heading_is_unit(unit) && (meaning = meaning_of(heading)).claim >= CLAIM_NAMED)
        return meaning;
    g_autofree char *whole = *unit ? g_strdup_printf("%s [%s]", heading, unit) : g_strdup(heading);
    meaning = meaning_of(whole);
    bool dimensionless = g_str_has_suffix(whole, "[-]") || g_str_has_suffix(whole, "(-)");
    if (dimensionless && meaning.quantity == QUANTITY_EFFICIENCY)
        return (Meaning){meaning.quantity, unit_of_symbol(meaning.quantity, "fraction"), CLAIM_WEAK};
    if (dimensionless && meaning.claim <= CLAIM_NO_UNIT)
        meaning.claim = CLAIM_NONE;
    const char *open = last_brackets(whole);
    if (meaning.claim || !open)
        return meaning;
    whole[open - whole] = '\0';
    meaning = meaning_of(whole);
    /* A mere symbol beside a strange unit is something else, such as "M [kg]". */
    bool named = meaning.claim && meaning.claim != CLAIM_WEAK_NO_UNIT;
    return named ? (Meaning){meaning.quantity, NULL, CLAIM_UNKNOWN_UNIT} : (Meaning){0};
}

static Offsets word_starts(const Key *key)
{
    Offsets starts = AT_START;
    for (size_t i = 1; i < key->length; i++)
        starts |= (Offsets)(key->text[i - 1] == ' ') << i;
    return starts;
}

bool heading_has_word(const char *heading, const char *words, bool as_prefix)
{
    Key key = key_of(heading);
    Offsets starts = word_starts(&key), ends = after_one(&key, starts, words);
    return (as_prefix ? ends : ends & starts) || at_end(&key, ends);
}

bool heading_mentions(const char *heading, QuantityId quantity)
{
    return heading_has_word(heading, quantities[quantity].words, false);
}

const Unit *heading_unit(const char *heading, QuantityId quantity)
{
    Key key = key_of(heading);
    for (Offsets starts = word_starts(&key); starts; starts &= starts - 1) {
        const Unit *unit = unit_after(&key, starts & -starts, &quantities[quantity]);
        if (unit)
            return unit;
    }
    return NULL;
}

/* Whether the key starts with that unit, and not with its square or cube, as an inertia or a density has. */
static bool starts_with_unit(const Key *key, const Unit *unit)
{
    Offsets ends = after_one(key, AT_START, unit->spellings);
    for (Offsets starts = ends & word_starts(key); starts; starts &= starts - 1)
        if (!after_one(key, starts & -starts, "2 3"))
            return true;
    return at_end(key, ends);
}

const Unit *heading_last_unit_within(const char *text, QuantityId quantity)
{
    g_autoptr(GString) words = words_of(text);
    const Unit *found = NULL;
    for (const char *word = words->str; *word; word += strcspn(word, " "), word += *word == ' ') {
        Key key = {.length = strnlen(word, KEY_SIZE - 1)};
        memcpy(key.text, word, key.length);
        /* In prose, these are not revolutions a second. */
        if (g_str_has_prefix(word, "revs") || g_str_has_prefix(word, "rs"))
            continue;
        for (const Unit *unit = found ? found : quantities[quantity].units; unit->suffix; unit++)
            found = starts_with_unit(&key, unit) ? unit : found;
    }
    return found;
}

bool heading_is_unit(const char *heading)
{
    Key key = key_of(heading);
    for (QuantityId id = QUANTITY_SPEED; id < QUANTITY_COUNT; id++)
        if (unit_after(&key, AT_START, &quantities[id]))
            return true;
    return false;
}

bool heading_is_one_of(const char *heading, const char *words)
{
    Key key = key_of(heading);
    return at_end(&key, after_one(&key, AT_START, words));
}

bool heading_is_made_of(const char *heading, const char *words)
{
    Key key = key_of(heading);
    return at_end(&key, after_any(&key, AT_START, (const char *const[]){words, NULL}));
}

char *heading_snake_case(const char *heading)
{
    const size_t longest = NAME_SIZE - 16;
    g_autofree char *composed = g_utf8_normalize(heading, -1, G_NORMALIZE_NFKC);
    GString *name = g_string_new(NULL);
    size_t lower_run = 0;
    bool gap = false;
    for (const char *at = composed; at && *at && name->len < longest; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        /* ExhaustTemp is two words; kPa and NOx are one. */
        bool hump = lower_run >= 2 && g_unichar_isupper(letter) && g_ascii_islower(*g_utf8_next_char(at));
        bool kept = g_unichar_isalnum(letter) || letter == '%';
        if (kept && name->len > 0 && (gap || hump || letter == '%'))
            g_string_append_c(name, '_');
        if (letter == '%')
            g_string_append(name, "pct");
        else if (kept)
            g_string_append_unichar(name, g_unichar_tolower(letter));
        gap = !g_unichar_isalnum(letter);
        lower_run = g_unichar_islower(letter) ? lower_run + 1 : 0;
    }
    return g_string_free(name, FALSE);
}

bool heading_is_called(const char *heading, const char *wanted)
{
    if (g_str_equal(heading, wanted))
        return true;
    /* No header is nearly as long, and this is asked once for each column. */
    const size_t too_long = 4 * (size_t)LONGEST_HEADING;
    if (strnlen(wanted, too_long) == too_long)
        return false;
    g_autofree char *name = heading_snake_case(heading), *wanted_name = heading_snake_case(wanted);
    return *name && g_str_equal(name, wanted_name);
}

bool heading_is_response(const char *name, const char *unit)
{
    static const char responses[] = "nox no2 n2o nh3 co co2 hc thc nmhc uhc ch4 so2 hcho pm pn bsnox bsco "
                                    "bsco2 bshc bspm bsfc isfc soot smoke opacity "
                                    "fsn particulate particulates emission emissions russ ruß rauch suie "
                                    "fumee fumees noise gerausch bruit "
                                    "roughness laufunruhe cov knock pmax egt abgastemperatur abgastemp tabg "
                                    "texh 排温 排气温度 烟度 碳烟 噪声";
    static const char units[] = "gkwh gkwhr mgkwh ghph gbhph gbhphr ppm ppmc ppmv fsn db dba mgm3";
    /* "NOx setpoint" is asked for, and "intake CO2" measures the EGR. */
    static const char asked[] = "target setpoint set sp soll cmd demand desired request limit intake inlet";
    bool is_hot = heading_has_word(name, "exhaust exh abgas catalyst cat turbine echappement", false) &&
                  (heading_has_word(name, "t temp temperature temperatur", false) ||
                   heading_is_one_of(unit, "c degc f degf"));
    bool is_peak = heading_has_word(name, "peak", false) && heading_has_word(name, "pressure bar mpa", false);
    return !heading_has_word(name, asked, false) &&
           (is_hot || is_peak || heading_has_word(name, responses, false) || heading_is_one_of(unit, units));
}
