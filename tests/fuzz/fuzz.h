/* What the fuzzers share. A broken promise aborts, which libFuzzer reports like a crash. */
#pragma once

#include "formats/read/mat.h"
#include "schema/dataset.h"

#include <math.h>

/* Separates the parts of a workbook in the input of fuzz_workbook. XML cannot hold it. */
#define PART_SEPARATOR '\f'
#define WORKBOOK_PARTS                                                                                       \
    "xl/worksheets/sheet2.xml", "xl/sharedStrings.xml", "xl/styles.xml", "xl/workbook.xml",                  \
        "xl/_rels/workbook.xml.rels", "xl/worksheets/sheet1.xml", "_rels/.rels"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool promise)
{
    if (!promise)
        abort();
}

/* Takes a body the way that an upload goes, under one of a few sets of options. Returns the data set as it
 * is stored, or NULL after a refusal. */
GBytes *upload(const char *bytes, size_t size, size_t options);
