/* The XML parts of a ZIP package, by libzip and expat, under limits on what they inflate to. */
#pragma once

#include "formats/read/sheet.h"

#include <glib.h>

typedef struct Package Package;

/* Borrows the bytes and the fault. */
Package *package_open(const char *bytes, size_t size, Fault *fault);
void package_close(Package *package);

/* Names come without their prefixes. `text` is what an element holds after its last child. `end` may be NULL.
 */
typedef struct {
    void (*start)(void *data, const char *name, const char **attributes);
    void (*end)(void *data, const char *name, const GString *text);
    void *data;
} XmlVisitor;

/* A part's path starts with a slash. */
bool package_has(const Package *package, const char *path);
/* Stops at the first fault, also at one that the visitor sets. */
bool package_visit(Package *package, const char *path, XmlVisitor visitor);
/* "" if it is absent. */
const char *xml_attribute(const char **attributes, const char *name);
