/* The titles of a sheet's blocks, such as "Diesel" or "1500 rpm", which become columns. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/layout.h"

/* Whether a row is a title: one cell, or a name with its value and perhaps a unit. */
bool labels_is_title(const Sheet *sheet, size_t row);
/* Takes a title in place of the earlier one of its kind. */
void labels_take(RowLabels *labels, const Sheet *sheet, size_t row);
/* The titles just above a header, in the columns from `left` to before `right`. */
RowLabels labels_above(const Sheet *sheet, size_t header, size_t left, size_t right);
/* Gives the frame a column for each kind of label that differs between its rows. */
void labels_add_columns(Frame *frame, const ReadOptions *options, Report *report);
