/* From a table of points to a query, and back. A load may come in any form that the domain can convert; where
 * several are given, the domain's own form counts, then torque, power and BMEP. */
#pragma once

#include "schema/operations/names.h"
#include "schema/table.h"

/* Borrows the table's columns, and leaves those alone that are no variables. `fixed`, unless NULL, gives what
 * the table lacks; without a table it is the one point. The arena gets the columns that have to be made.
 * A missing input or a negative speed is refused by row and column. */
bool query_of_table(const Domain *domain, const Table *table, const Values *fixed, Arena *arena, Query *query,
                    Fault *fault);
/* A new table of the inputs, with the load in each form that follows. */
Table *query_table(const Domain *domain, const Query *query);

/* Appends one of the service's own columns. One that has its name gets "given_" before it. */
Column *answer_add(Table *table, const char *name, ColumnType type);
