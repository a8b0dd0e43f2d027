/* The data elements of a MAT file. The header is added here, so that no mutation is spent on it. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *bytes = g_malloc0(MAT_HEADER_BYTES + size);
    memcpy(bytes + MAT_HEADER_BYTES - 4, (const char[]){0, 1, 'I', 'M'}, 4);
    memcpy(bytes + MAT_HEADER_BYTES, data, size);
    g_bytes_unref(upload(bytes, MAT_HEADER_BYTES + size, size / 8 + (size > 0 ? data[size - 1] : 0)));
    return 0;
}
