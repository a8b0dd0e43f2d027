/* A matrix, unfolded row by row into three columns: its left edge, its top edge and its cells. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/layout.h"

enum { MATRIX_EDGES = 2 };

/* The row after the matrix's last. */
size_t matrix_end(const Sheet *sheet, const Layout *layout);
/* The sheet must end where the matrix does. Blank cells have their rows too. */
Frame *frame_of_matrix(const Sheet *sheet, const Layout *layout, const char *title, Report *report);
