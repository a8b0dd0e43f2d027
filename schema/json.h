/* JSON values that jansson does not make by itself. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Null for NaN and the infinities, for which json_real returns NULL. */
json_t *json_number_or_null(double number);
/* The way back: NaN for whatever is no number. */
double json_number_or_nan(const json_t *value);
/* A string, with whatever is not UTF-8 replaced; null for NULL. */
json_t *json_text_or_null(const char *text);
/* An array of strings; null for NULL. */
json_t *json_names_or_null(char *const *names);
/* The numbers, from 1, of the flagged rows. NULL flags none. */
json_t *json_row_numbers(const bool *flagged, size_t rows);
