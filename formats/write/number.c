/* The shortest decimal that reads back as the same double.
 *
 * A double stands for an interval of reals. Scaled by the power of ten that makes it between 1 and 10 wide,
 * the interval holds at least one integer and at most one multiple of ten: that multiple is the shortest
 * decimal, or else the nearest integer is (the idea of Giulietti's Schubfach). From 2e-11 to 4e15 the scaling
 * is exact in 128 bits, and needs no table of approximations. The C library writes all other numbers. */
#include "formats/write/number.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef unsigned __int128 Wide;

enum {
    FRACTION_BITS = DBL_MANT_DIG - 1,
    EXPONENT_BIAS = 1075, /* of a double read as integer × 2^exponent */
    MIN_EXPONENT = -88,   /* below it, the power of five outgrows 64 bits */
    DIGITS = 17,
};

/* digits × 10^-places, where digits has 16 or 17 figures. */
typedef struct {
    uint64_t digits;
    int places;
} Decimal;

static Decimal shortest_decimal(uint64_t fraction, int exponent)
{
    /* clang-format off */
    static const uint64_t POWERS_OF_FIVE[] = {
        1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625, 1220703125,
        6103515625, 30517578125, 152587890625, 762939453125, 3814697265625, 19073486328125, 95367431640625,
        476837158203125, 2384185791015625, 11920928955078125, 59604644775390625, 298023223876953125,
        1490116119384765625, 7450580596923828125};
    /* clang-format on */
    enum { ONE = 1 << 20, LOG10_2 = 315653, LOG10_4_3 = 131008 }; /* in fixed point */

    /* Below a power of two the doubles lie twice as close, so its interval is 3/4 as wide. */
    bool lopsided = fraction == 0;
    int places = (-exponent * LOG10_2 + (lopsided ? LOG10_4_3 : 0) + ONE - 1) >> 20;
    int shift = 2 - exponent - places;
    uint64_t quarter = POWERS_OF_FIVE[places]; /* of the gap between doubles, times 2^shift */
    Wide middle = (Wide)((fraction | (uint64_t)1 << FRACTION_BITS) * 4) * quarter;

    uint64_t min = (uint64_t)((middle - (lopsided ? quarter : 2 * quarter)) >> shift) + 1;
    uint64_t tens = (uint64_t)((middle + 2 * (Wide)quarter) >> shift) / 10 * 10;
    uint64_t nearest = ((uint64_t)(middle >> (shift - 1)) + 1) / 2;
    return (Decimal){tens >= min ? tens : MAX(nearest, min), places};
}

/* The eight figures of a number under 10⁸, one a byte, first figure lowest: each step halves every lane. */
static uint64_t spread_figures(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

/* Writes all DIGITS figures, and returns how many come before the trailing zeros. */
static int write_figures(char *out, uint64_t digits)
{
    const uint64_t ten_to_8 = 100000000, ascii_zeros = 0x3030303030303030;
    uint64_t upper = spread_figures(digits / ten_to_8 % ten_to_8), lower = spread_figures(digits % ten_to_8);
    int zeros = lower ? __builtin_clzll(lower) / 8 : upper ? 8 + __builtin_clzll(upper) / 8 : 16;
    upper |= ascii_zeros;
    lower |= ascii_zeros;
    out[0] = (char)('0' + digits / ten_to_8 / ten_to_8);
    memcpy(out + 1, &upper, sizeof upper);
    memcpy(out + 1 + sizeof upper, &lower, sizeof lower);
    return DIGITS - zeros;
}

/* Copies have a fixed size, which makes them single moves; what they overrun is not kept. */
static char *write_decimal(char *out, Decimal decimal)
{
    bool short_by_one = decimal.digits < 10000000000000000;
    uint64_t digits = short_by_one ? decimal.digits * 10 : decimal.digits;
    int whole = DIGITS - decimal.places - short_by_one; /* figures before the point */
    if (whole <= 0) {
        memset(out, '0', DIGITS - 1);
        out[1] = '.';
        out += 2 - whole;
        return out + write_figures(out, digits);
    }
    int count = write_figures(out, digits);
    if (count <= whole)
        return out + whole;
    memmove(out + whole + 1, out + whole, DIGITS - 1);
    out[whole] = '.';
    return out + count + 1;
}

static char *write_by_library(char *out, double number)
{
    int length = 0;
    for (int digits = DBL_DIG; digits <= DIGITS; digits++) {
        length = snprintf(out, NUMBER_ROOM, "%.*g", digits, number);
        if (strtod(out, NULL) == number)
            break;
    }
    return out + length;
}

char *number_write(char *out, double number)
{
    if (number == 0) {
        *out = '0';
        return out + 1;
    }
    double size = fabs(number);
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    int exponent = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS;
    if (exponent < MIN_EXPONENT || exponent >= 0)
        return write_by_library(out, number);
    *out = '-';
    uint64_t fraction = bits & (((uint64_t)1 << FRACTION_BITS) - 1);
    return write_decimal(out + (number < 0), shortest_decimal(fraction, exponent));
}

void number_append(GString *out, double number)
{
    char text[NUMBER_ROOM];
    g_string_append_len(out, text, number_write(text, number) - text);
}
