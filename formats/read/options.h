/* The options that settle what a file leaves open. */
#pragma once

#include "schema/fields.h"
#include "schema/quantity.h"

enum { MAX_STATED_COLUMNS = 64 };

/* col.NAME=HEADER */
typedef struct {
    char name[NAME_SIZE];
    char header[256]; /* or the column's number, from 1 */
    bool inherited;   /* it was stated for an earlier file, and need not fit this one */
} StatedColumn;

typedef enum { MATRIX_ROWS_UNKNOWN, MATRIX_ROWS_SPEED, MATRIX_ROWS_LOAD } MatrixRows;

/* All may be zero. Pointers are borrowed. */
typedef struct ReadOptions {
    const char *sheet, *encoding;
    size_t block;                       /* from 1 */
    MatrixRows matrix_rows;             /* what the rows of a MAT file's square matrix stand for */
    char decimal, decimal_if_ambiguous; /* '.' or ',' */
    GArray *stated;                     /* of StatedColumn */
    /* How the file that this one extends was read. That counts where it fits and this one leaves a doubt. */
    const struct ReadOptions *earlier;
    /* The table is to be stored: a speed, load or fuel in doubt is refused, and several blocks are read. */
    bool measurements;
    /* The table is to be sent back: all but the speed, the load and the inputs stays as it was written. */
    bool verbatim;
    char *const *inputs; /* further columns that must hold numbers */
} ReadOptions;

/* Reads the options from `fields`, and removes the members col.NAME from its object. */
void read_options_take(ReadOptions *options, Fields *fields);
/* A copy, to be cleared, that has taken over the columns and other doubts that `earlier` settled. */
ReadOptions read_options_inherit(const ReadOptions *options);
bool read_is_option(const char *name);
/* A new string: the option that states a column to be a quantity in a unit, such as col.torque_lb_ft. */
char *read_option_stating(QuantityId id, const Unit *unit);
void read_options_clear(ReadOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReadOptions, read_options_clear)

/* Whether the file's own headings must say what its speed, load and fuel are. */
static inline bool read_expects_names(const ReadOptions *options)
{
    return options->measurements && !options->inputs && (!options->stated || options->stated->len == 0);
}
