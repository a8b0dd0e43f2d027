/* Decimal commas without quotation marks, in text that commas delimit. They cut 1,02 into two cells, and
 * where the last column is for remarks, the row still looks whole. */
#pragma once

#include "formats/read/layout.h"

/* Where a list's numbers seem to be cut so, asks for `decimal`, or joins the cells if that is a comma. */
bool commas_settle(const Sheet *sheet, const Layout *layout, const ReadOptions *options, Report *report);
