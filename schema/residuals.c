#include "schema/residuals.h"

#include <math.h>

/* A response's columns. */
enum { MEASURED, PREDICTED, LOW, HIGH, ERROR, ERROR_PCT, OUTLIER, RESPONSE_COLUMNS };
static const char *const names[RESPONSE_COLUMNS] = {"measured", "predicted", "low",    "high",
                                                    "error",    "error_pct", "outlier"};

static void add_gathered(Table *table, const char *name, const double *column, const RowSet *rows)
{
    double *values = table_add(table, name, COLUMN_NUMBER)->values;
    for (size_t i = 0; column && i < rows->count; i++)
        values[i] = column[rows->index[i]];
}

static void add_response(Table *table, const Training *training, const Assessment *assessment,
                         const RowSet *rows)
{
    const Measurements *data = tested_data(training);
    double *column[RESPONSE_COLUMNS];
    for (size_t c = 0; c < RESPONSE_COLUMNS; c++)
        column[c] = table_add(table, names[c], c == OUTLIER ? COLUMN_FLAG : COLUMN_NUMBER)->values;
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = rows->index[i];
        column[MEASURED][i] = data->target[row];
        column[PREDICTED][i] = assessment->predicted.value[row];
        column[LOW][i] = assessment->predicted.low[row];
        column[HIGH][i] = assessment->predicted.high[row];
        column[ERROR][i] = column[PREDICTED][i] - column[MEASURED][i];
        column[ERROR_PCT][i] = 100 * relative_error(column[PREDICTED][i], column[MEASURED][i]);
        column[OUTLIER][i] = data == &training->data && assessment->outlier[row];
    }
}

Table *residuals_new(const Training *training, const Assessment *assessment, size_t responses)
{
    const Measurements *data = tested_data(training);
    g_autofree size_t *index = g_new(size_t, data->rows);
    RowSet rows = {0, index};
    for (size_t row = 0; assessment->scheme && row < data->rows; row++) {
        bool predicted = false;
        for (size_t response = 0; response < responses; response++)
            predicted = predicted || !isnan(assessment[response].predicted.value[row]);
        if (predicted)
            index[rows.count++] = row;
    }
    Table *table = table_new(rows.count);
    double *number = table_add(table, "row", COLUMN_NUMBER)->values;
    for (size_t i = 0; i < rows.count; i++)
        number[i] = (double)index[i] + 1;
    add_gathered(table, "source_line", data->source_line, &rows);
    for (size_t input = 0; input < data->inputs; input++)
        add_gathered(table, data->input[input].name, data->x[input], &rows);
    for (size_t response = 0; response < responses; response++)
        add_response(table, &training[response], &assessment[response], &rows);
    return table;
}

bool residuals_are_valid(const Table *residuals, size_t responses)
{
    size_t count = residuals->columns->len, own = responses * RESPONSE_COLUMNS;
    bool valid = count > own;
    for (size_t i = 0; valid && i < count; i++) {
        const Column *column = table_column(residuals, i);
        valid = column->values &&
                (i < count - own || g_str_equal(column->name, names[(i - (count - own)) % RESPONSE_COLUMNS]));
    }
    return valid;
}

void residuals_select(Table *residuals, size_t response, size_t responses, uint64_t max)
{
    GPtrArray *columns = residuals->columns;
    size_t first = columns->len - responses * RESPONSE_COLUMNS;
    g_ptr_array_remove_range(columns, first, response * RESPONSE_COLUMNS);
    g_ptr_array_set_size(columns, (gint)(first + RESPONSE_COLUMNS));
    const double *predicted = table_column(residuals, first + PREDICTED)->values;
    const double *outlier = table_column(residuals, first + OUTLIER)->values;
    g_autofree bool *unwanted = g_new(bool, residuals->rows);
    for (size_t row = 0; row < residuals->rows; row++)
        unwanted[row] = isnan(predicted[row]) || (row * max % residuals->rows >= max && outlier[row] == 0);
    table_remove_rows(residuals, unwanted);
}
