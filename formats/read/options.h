/* The options that settle what a file leaves open. */
#pragma once

#include "schema/fields.h"

enum { MAX_STATED_COLUMNS = 64 };

/* col.NAME=HEADER */
typedef struct {
    char name[NAME_SIZE];
    char header[256]; /* or the column's number, from 1 */
} StatedColumn;

/* All may be zero. Pointers are borrowed. */
typedef struct {
    const char *sheet, *encoding;
    char decimal, decimal_if_ambiguous; /* '.' or ',' */
    GArray *stated;                     /* of StatedColumn */
    /* The table is to be stored: a speed, load or fuel in doubt is refused, and text columns are dropped. */
    bool measurements;
    char *const *inputs; /* further columns that must hold numbers */
} ReadOptions;

/* Reads the options from `fields`, and removes the members col.NAME from its object. */
void read_options_take(ReadOptions *options, Fields *fields);
void read_options_clear(ReadOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReadOptions, read_options_clear)
