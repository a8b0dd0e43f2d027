/* Numbers as people write them; the fast path against strtod. */
#include "base/fault.h"
#include "base/random.h"
#include "formats/read/number.h"
#include "tests/unit/unit.h"

#include <glib.h>
#include <inttypes.h>

static void assert_as_strtod(const char *text)
{
    double number = 0;
    assert_true(number_parse(text, '.', &number));
    if (number != g_ascii_strtod(text, NULL))
        fail_msg("%s reads as %.17g", text, number);
}

static void assert_any_point_as_strtod(uint64_t integer, Random *random)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64, integer);
    g_string_insert_c(text, (gssize)random_below(random, text->len + 1), '.');
    assert_as_strtod(text->str);
    assert_as_strtod(g_string_prepend_c(text, '-')->str);
}

TEST(any_digits_read_as_strtod_reads_them)
{
    Random random = {1};
    for (size_t i = 0; i < 300000; i++)
        assert_any_point_as_strtod(random_bits(&random) >> random_below(&random, 64), &random);
}

/* Above 2⁵⁰, doubles are a quarter apart: these lie on a tie, and just beside it. */
TEST(ties_round_as_strtod_rounds_them)
{
    Random random = {2};
    for (size_t i = 0; i < 20000; i++) {
        uint64_t whole = ((uint64_t)1 << 50) + (random_bits(&random) >> 14);
        int tie = 125 + 250 * (int)random_below(&random, 4);
        for (int thousandths = tie - 1; thousandths <= tie + 1; thousandths++) {
            g_autofree char *text = g_strdup_printf("%" PRIu64 ".%d", whole, thousandths);
            assert_as_strtod(text);
        }
    }
}

TEST(a_text_is_a_number_as_a_whole_or_not_at_all)
{
    static const struct {
        const char *text;
        double by_point, by_comma;
    } cases[] = {
        {"2.000", 2, 2000},
        {"1,001", 1001, 1.001},
        {"1,234.5", 1234.5, NAN},
        {"1.234,5", NAN, 1234.5},
        {"1\u00a0234,5", NAN, 1234.5},
        {"1'234", 1234, 1234},
        {"0,250", NAN, 0.25},
        {"1234,567", NAN, 1234.567},
        {"\u221212", -12, -12},
        {"+.5", 0.5, NAN},
        {"5,07E-02", NAN, 0.0507},
        {"1,23,456", NAN, NAN},
        {"1,234 567", NAN, NAN},
        {"14.03.2026", NAN, NAN},
        {"12 Nm", NAN, NAN},
        {"0x10", NAN, NAN},
        {"1e999", NAN, NAN},
        {"1e", NAN, NAN},
        {"nan", NAN, NAN},
        {"-", NAN, NAN},
        {".", NAN, NAN},
        {"", NAN, NAN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (const char *mark = ".,"; *mark; mark++) {
            double number = 0, expected = *mark == '.' ? cases[i].by_point : cases[i].by_comma;
            if (number_parse(cases[i].text, *mark, &number) ? number != expected : !isnan(expected))
                fail_msg("\"%s\" with the mark %c is not %g", cases[i].text, *mark, expected);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_digits_read_as_strtod_reads_them),
        cmocka_unit_test(ties_round_as_strtod_rounds_them),
        cmocka_unit_test(a_text_is_a_number_as_a_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
