/* One cell's text: as a number, against strtod, and as a heading. */
#include "tests/fuzz/fuzz.h"

#include "formats/read/number.h"
#include "schema/quantity.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    char *end = NULL;
    double expected = g_ascii_strtod(text, &end), number = 0;
    if (number_parse(text, '.', &number))
        require(isfinite(number) && (*end || number == expected));
    else
        require(*end || !isfinite(expected) || end == text || size >= 80 || strpbrk(text, "xX \t\n\v\f\r"));
    number_parse(text, ',', &number);

    g_autofree char *heading = heading_tidied(text), *name = heading_snake_case(heading);
    require(strlen(name) < NAME_SIZE);
    Meaning meaning = heading_meaning(heading, "");
    require((meaning.claim > CLAIM_UNKNOWN_UNIT) == (meaning.unit != NULL));
    heading_meaning("torque", heading);
    heading_unit(heading, QUANTITY_BSFC);
    g_free(heading_bracketed(heading));
    return 0;
}
