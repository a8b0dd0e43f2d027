/* Named columns of equal length: what every reader gives and every writer of points takes. */
#pragma once

#include <glib.h>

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

typedef struct {
    char *name; /* snake case; a known quantity has its canonical name and unit */
    char *unit; /* of the values, where the name does not tell it or would mislead; see `column_unit` */
    ColumnRole role;
    ColumnType type;
    double *values; /* NaN is null */
    char **texts;   /* NULL is null; each is owned by the table */
    char *source;   /* the header as the file had it; NULL if the column was derived, not measured */
    char *source_unit;
} Column;

/* The unit of the values, such as "r/min" or "°KW": the column's own, else that of its name; else "". */
const char *column_unit(const Column *column);

typedef struct {
    size_t rows;
    GPtrArray *columns; /* of Column */
} Table;

Table *table_new(size_t rows);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Appends a column of nulls. */
Column *table_add(Table *table, const char *name, ColumnType type);
/* Does nothing if there is none of that name. */
void table_remove(Table *table, const char *name);
/* NULL if there is none of that name. */
Column *table_find(const Table *table, const char *name);
/* NULL if there is no column of numbers of that name. */
double *table_numbers(const Table *table, const char *name);

static inline Column *table_column(const Table *table, size_t index)
{
    return g_ptr_array_index(table->columns, index);
}
