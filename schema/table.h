/* Named columns of equal length: what every reader gives and every writer of points takes. */
#pragma once

#include "base/fault.h"

#include <glib.h>

enum { MAX_TABLE_ROWS = 1000000, MAX_TABLE_COLUMNS = 512, MAX_TABLE_CELLS = 20000000 };

/* Stands before the name of a user's column wherever the service needs that name for one of its own. */
#define GIVEN_PREFIX "given_"

typedef enum {
    COLUMN_NUMBER,
    COLUMN_FLAG,  /* 1 or 0, written as true or false */
    COLUMN_TEXT,  /* in `texts` */
    COLUMN_NAMES, /* in `texts`, separated by commas; an array in JSON */
} ColumnType;

/* What a column is to the models of its data set. */
typedef enum {
    ROLE_NOTE,      /* a time, an id or a remark; also any column outside a data set */
    ROLE_OPERATING, /* the speed, or a form of the load */
    ROLE_SETTING,   /* what the bench chose besides */
    ROLE_RESPONSE,  /* what the engine then did */
    ROLE_GROUP,     /* a label with few levels, such as the fuel */
} ColumnRole;
enum { ROLE_COUNT = ROLE_GROUP + 1 };

typedef struct {
    char *name; /* snake case; a known quantity has its canonical name and unit */
    char *unit; /* of the values, where the name does not tell it or would mislead; see `column_unit` */
    ColumnRole role;
    ColumnType type;
    double *values;     /* NaN is null */
    const char **texts; /* NULL is null; each is from `table_text`, or outlives the table */
    size_t charged;     /* for the cells, to the budget of memory */
    bool borrowed;      /* the cells are another table's; see `column_own` */
    char *source;       /* the header as the file had it; NULL if the column was derived, not measured */
    char *source_unit;
    bool stated; /* the user said what it is */
} Column;

typedef struct {
    size_t rows;
    GPtrArray *columns; /* of Column */
    GStringChunk *strings;
} Table;

/* The unit of the values, such as "r/min" or "°KW": the column's own, else that of its name; else "". */
const char *column_unit(const Column *column);
/* Whether it has two different numbers. NULL has none. */
bool column_varies(const Column *column, size_t rows);
/* Copies borrowed cells, so that they may be changed. */
void column_own(Column *column, size_t rows);

/* A label with more is an id or a remark. */
enum { MAX_GROUP_LEVELS = 24 };

/* The distinct values of a column, in order of appearance. Blank is one of them. */
typedef struct {
    size_t count;                       /* 0 if there are too many */
    size_t first_row[MAX_GROUP_LEVELS]; /* [level] */
} ColumnLevels;

/* Of the rows that are not `left_out`, which may be NULL. */
ColumnLevels column_levels(const Column *column, size_t rows, const bool *left_out);
bool column_cells_equal(const Column *column, size_t row, size_t other_row);

/* Refuses a table of this size if it is past a limit. */
bool table_check_size(size_t rows, size_t columns, Fault *fault);
Table *table_new(size_t rows);
/* A table that borrows the cells of another, which must outlive it. */
Table *table_view(const Table *table);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Appends a column of nulls. */
Column *table_add(Table *table, const char *name, ColumnType type);
/* The same, with all that is known of another column. */
Column *table_add_like(Table *table, const Column *other);
/* A copy that lasts as long as the table; NULL for NULL. */
const char *table_text(Table *table, const char *text);
/* Does nothing if there is none of that name. */
void table_remove(Table *table, const char *name);
void table_remove_rows(Table *table, const bool *unwanted);
/* NULL if there is none of that name. */
Column *table_find(const Table *table, const char *name);
/* By its name, else by its header; NULL if there is none. */
Column *column_called(const Table *table, const char *wanted);
/* New strings. */
GStrv table_names(const Table *table);
/* NULL if there is no column of numbers of that name. */
double *table_numbers(const Table *table, const char *name);

static inline Column *table_column(const Table *table, size_t index)
{
    return g_ptr_array_index(table->columns, index);
}
