/* What a validation predicted for each row, beside what was measured. */
#pragma once

#include "engine/model/training.h"
#include "schema/table.h"

/* The rows' numbers and inputs, and then the same columns for each response. */
Table *residuals_new(const Training *training, const Assessment *assessment, size_t responses);
/* Whether a table has the shape of that. */
bool residuals_are_valid(const Table *residuals, size_t responses);
/* Keeps one response's columns and, of its rows, `max` that are evenly spread and every outlier. */
void residuals_select(Table *residuals, size_t response, size_t responses, uint64_t max);
