/* Every number that is written as text comes through here, so all formats agree to the digit. */
#pragma once

#include <glib.h>

/* The room that `number_write` needs, which is more than it keeps. */
enum { NUMBER_ROOM = 64 };

/* Writes the fewest digits that strtod reads back as the same finite number, and returns their end. */
char *number_write(char *out, double number);
void number_append(GString *out, double number);
