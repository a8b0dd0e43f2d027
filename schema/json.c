#include "schema/json.h"

#include <math.h>

json_t *json_number_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_text_or_null(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *json_names_or_null(char *const *names)
{
    if (!names)
        return json_null();
    json_t *array = json_array();
    for (; *names; names++)
        json_array_append_new(array, json_text_or_null(*names));
    return array;
}

double json_number_or_nan(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

json_t *json_row_numbers(const bool *flagged, size_t rows)
{
    json_t *numbers = json_array();
    for (size_t row = 0; flagged && row < rows; row++)
        if (flagged[row])
            json_array_append_new(numbers, json_integer((json_int_t)row + 1));
    return numbers;
}
