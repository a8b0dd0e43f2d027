/* What workbooks and FMUs are made of: XML files in a ZIP archive. Neither touches a disk. */
#pragma once

#include "base/fault.h"

#include <glib.h>

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"

typedef struct {
    const char *name;
    const char *bytes;
    size_t size;
} ZipMember;

/* Equal members give equal bytes. */
bool zip_append(GString *out, const ZipMember *members, size_t count, Fault *fault);
/* As an element's text or an attribute's value. Whatever XML cannot hold becomes U+FFFD. */
void xml_append_text(GString *out, const char *text);
