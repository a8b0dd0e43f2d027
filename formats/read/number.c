#include "formats/read/number.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>

enum { LONGEST_NUMBER = 80, MAX_DIGITS = 19 };

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* integer / 10^places, rounded once. */
static bool divide_exactly(uint64_t integer, size_t places, double *quotient)
{
    static const double powers[MAX_DIGITS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                                  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    /* Under 2⁵³ both are exact as doubles (Clinger 1990). */
    if (integer >> DBL_MANT_DIG == 0) {
        *quotient = (double)(int64_t)integer / powers[places];
        return true;
    }
#ifdef __SIZEOF_INT128__
    /* Else take at least 62 bits of the quotient, with the last one set by any remainder so that ties are
     * true. */
    uint64_t divisor = (uint64_t)powers[places];
    int shift = MAX(62 + __builtin_clzll(integer) - __builtin_clzll(divisor), 0);
    unsigned __int128 dividend = (unsigned __int128)integer << shift;
    uint64_t bits = (uint64_t)(dividend / divisor);
    bits |= (unsigned __int128)bits * divisor != dividend;
    *quotient = ldexp((double)bits, -shift);
    return true;
#else
    return false;
#endif
}

/* The fast path: up to 19 digits, with at most a minus sign and a decimal mark. */
static bool parse_plain(const char *text, char decimal, double *number)
{
    bool negative = *text == '-';
    const char *at = text + negative;
    uint64_t integer = 0;
    size_t whole = 0, places = 0;
    for (; is_digit(*at); whole++)
        integer = 10 * integer + (uint64_t)(*at++ - '0');
    if (*at == decimal)
        for (at++; is_digit(*at); places++)
            integer = 10 * integer + (uint64_t)(*at++ - '0');
    if (*at || whole == 0 || whole + places > MAX_DIGITS || !divide_exactly(integer, places, number))
        return false;
    *number = negative ? -*number : *number;
    return true;
}

/* The length of the first of the marks that the text starts with, or 0. */
static size_t mark_length(const char *text, const char *const *marks)
{
    for (; *marks; marks++)
        if (*text == **marks && g_str_has_prefix(text, *marks))
            return strlen(*marks);
    return 0;
}

/* A number on its way from `at`, as it was written, to `out`, as strtod takes it. */
typedef struct {
    const char *at;
    char *out;
} Spelling;

static size_t copy_digits(Spelling *spelling)
{
    size_t count = 0;
    for (; is_digit(*spelling->at); count++)
        *spelling->out++ = *spelling->at++;
    return count;
}

static void copy_sign(Spelling *spelling)
{
    static const char *const minus_signs[] = {"-", "\u2212", "\u2013", NULL};
    size_t length = mark_length(spelling->at, minus_signs);
    if (length > 0)
        *spelling->out++ = '-';
    spelling->at += length > 0 ? length : *spelling->at == '+';
}

/* After the leading digits: groups of three, each behind the same mark. */
static bool copy_thousands(Spelling *spelling, char decimal)
{
    const char *const marks[] = {
        decimal == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019", NULL};
    const char *mark = spelling->at;
    size_t length = mark_length(mark, marks);
    while (length > 0 && strncmp(spelling->at, mark, length) == 0) {
        spelling->at += length;
        if (copy_digits(spelling) != 3)
            return false;
    }
    return true;
}

static bool parse_any(const char *text, char decimal, double *number)
{
    char plain[LONGEST_NUMBER];
    if (strnlen(text, sizeof plain) == sizeof plain)
        return false;
    Spelling spelling = {text, plain};
    copy_sign(&spelling);
    bool leading_zero = *spelling.at == '0';
    size_t digits = copy_digits(&spelling);
    if (digits >= 1 && digits <= 3 && !leading_zero && !copy_thousands(&spelling, decimal))
        return false;
    if (*spelling.at == decimal) {
        spelling.at++;
        *spelling.out++ = '.';
        digits += copy_digits(&spelling);
    }
    if (*spelling.at == 'e' || *spelling.at == 'E') {
        *spelling.out++ = *spelling.at++;
        copy_sign(&spelling);
        if (copy_digits(&spelling) == 0)
            return false;
    }
    if (digits == 0 || *spelling.at)
        return false;
    *spelling.out = '\0';
    *number = g_ascii_strtod(plain, NULL);
    return isfinite(*number);
}

bool number_parse(const char *text, char decimal, double *number)
{
    return parse_plain(text, decimal, number) || parse_any(text, decimal, number);
}

bool number_parse_percentage(const char *text, char decimal, double *number)
{
    char digits[LONGEST_NUMBER];
    const char *sign = strchr(text, '%');
    if (!sign || sign[1] || g_strlcpy(digits, text, sizeof digits) >= sizeof digits)
        return false;
    digits[sign - text] = '\0';
    return number_parse(g_strchomp(digits), decimal, number);
}

static double seconds_of_date(const char *text)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *whole = g_strconcat(text, strchr(text, ':') ? "" : "T00:00:00", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, utc);
    return time ? (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6 : NAN;
}

double number_of_clock(const char *text)
{
    const char *at = text + strspn(text, G_CSET_DIGITS);
    if (at > text && *at == '-')
        return seconds_of_date(text);
    double seconds = 0;
    if (at == text || at[0] != ':' || !is_digit(at[1]) || !is_digit(at[2]) || at[3] != ':' ||
        !(number_parse(at + 4, '.', &seconds) || number_parse(at + 4, ',', &seconds)))
        return NAN;
    return 3600 * g_ascii_strtod(text, NULL) + 60 * g_ascii_strtod(at + 1, NULL) + seconds;
}

bool number_is_possible(const char *text)
{
    double number = 0;
    return number_parse(text, '.', &number) || number_parse(text, ',', &number);
}

static bool is_among(const char *text, const char *const *words)
{
    for (; *words; words++)
        if ((*text | 0x20) == (**words | 0x20) && g_ascii_strcasecmp(text, *words) == 0)
            return true;
    return false;
}

/* Such as #DIV/0!, #NAME? or #WERT!: they differ by language. */
static bool is_spreadsheet_error(const char *text)
{
    size_t length = *text == '#' ? strspn(text + 1, G_CSET_A_2_Z "/0") : 0;
    return length > 0 && (g_str_equal(text + 1 + length, "!") || g_str_equal(text + 1 + length, "?"));
}

bool number_is_absent(const char *text)
{
    static const char *const words[] = {"n/a",    "na",   "n.a.", "n.a",     "n/d", "n.d.",
                                        "k.a.",   "null", "none", "?",       "/",   "\u2013",
                                        "\u2014", "#n/a", "#nv",  "missing", NULL};
    return text[strspn(text, "-*")] == '\0' || is_among(text, words) || is_spreadsheet_error(text);
}

bool number_is_nan(const char *text)
{
    return g_ascii_strcasecmp(text + (*text == '-' || *text == '+'), "nan") == 0;
}

bool number_is_not_finite(const char *text)
{
    static const char *const words[] = {"nan", "inf", "infinity", "\u221e", NULL};
    return is_among(text + (*text == '-' || *text == '+'), words);
}
