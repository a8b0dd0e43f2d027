#include "base/fault.h"
#include "base/random.h"
#include "formats/write/points.h"
#include "tests/unit/unit.h"

static int significant_figures(const char *text)
{
    const char *first = text + strspn(text, "-0."), *last = text + strcspn(text, "e");
    while (last[-1] == '0' || last[-1] == '.')
        last--;
    return (int)(last - first) - (memchr(first, '.', (size_t)(last - first)) != NULL);
}

static void check_number(double number, bool shortest)
{
    char text[NUMBER_ROOM];
    *number_write(text, number) = '\0';
    if (strtod(text, NULL) != number)
        fail_msg("%a was written as %s", number, text);
    int figures = significant_figures(text);
    g_autofree char *shorter = g_strdup_printf("%.*g", figures - 1, number);
    if (shortest && figures > 1 && strtod(shorter, NULL) == number)
        fail_msg("%s is longer than %s", text, shorter);
}

TEST(numbers_read_back_and_are_shortest)
{
    Random random = random_stream(1, 0);
    for (int trial = 0; trial < 100000; trial++) {
        check_number(ldexp(random_uniform(&random) - 0.5, (int)random_below(&random, 110) - 45), true);
        check_number((double)(1 + random_below(&random, 999999)) / pow(10, trial % 14), true);
    }
    for (int exponent = -1073; exponent < 1024; exponent++) {
        double power = ldexp(1, exponent);
        check_number(power, isnormal(power));
        check_number(nextafter(power, 0), isnormal(power / 2));
        check_number(-nextafter(power, INFINITY), isnormal(power));
    }
}

TEST(ordinary_numbers_look_ordinary)
{
    const double numbers[] = {0, -0.0, 2000, -1.5, 0.1, 0.00025, 0.1 + 0.2, 1e15, 1e22, 3e-12, NAN};
    g_autoptr(GString) out = g_string_new(NULL);
    values_append(out, numbers, COUNT_OF(numbers), COLUMN_NUMBER, SYNTAX_JSON);
    assert_string_equal(out->str,
                        "0,0,2000,-1.5,0.1,0.00025,0.30000000000000004,1000000000000000,1e+22,3e-12,null");
}

static Table *awkward_table(void)
{
    Table *table = table_new(2);
    table_add(table, "=n", COLUMN_NUMBER)->values[0] = -2.5;
    table_add(table, "flag", COLUMN_FLAG)->values[0] = 0;
    table_add(table, "text", COLUMN_TEXT)->texts[0] = " @SUM(\"a\")\n";
    table_add(table, "names", COLUMN_NAMES)->texts[0] = "a,b";
    return table;
}

TEST(json_escapes_text_and_writes_nulls)
{
    g_autoptr(Table) table = awkward_table();
    g_autoptr(GString) out = g_string_new(NULL);
    points_append_json(out, table, 0, 2);
    assert_string_equal(out->str, "[{\"=n\":-2.5,\"flag\":false,\"text\":\" @SUM(\\\"a\\\")\\n\",\"names\":"
                                  "[\"a\",\"b\"]},{\"=n\":null,\"flag\":null,\"text\":null,\"names\":null}]");
}

TEST(csv_text_is_never_a_formula)
{
    g_autoptr(Table) table = awkward_table();
    g_autoptr(GString) out = g_string_new(NULL);
    points_append_csv(out, table);
    assert_string_equal(out->str, "'=n,flag,text,names\n-2.5,false,\"' @SUM(\"\"a\"\")\n\",\"a,b\"\n,,,\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_back_and_are_shortest),
        cmocka_unit_test(ordinary_numbers_look_ordinary),
        cmocka_unit_test(json_escapes_text_and_writes_nulls),
        cmocka_unit_test(csv_text_is_never_a_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
