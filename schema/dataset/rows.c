/* Which rows of a new part count, and of which fuel they are. Once a part is stored its rows keep their
 * numbers, so none goes later. */
#include "base/key_index.h"
#include "base/random.h"
#include "schema/dataset/internal.h"

#include <math.h>

/* A true repeat may come out the same to the last digit, but hardly so many in a row. */
enum { MIN_COPIED_RUN = 3 };

/* Marks the rows that lack a value in a column, and says so. With `loaded`, only those under load. */
static void mark_gaps(const Table *table, const Column *column, bool loaded, bool *left_out, Report *report)
{
    const double *lines = lines_of(table), *speed = values_of(table, QUANTITY_SPEED);
    const Column *load = first_of(table, FAMILY_LOAD);
    Mentions gaps = {0};
    for (size_t row = 0; column && column->values && row < table->rows; row++)
        if (isnan(column->values[row]) && !left_out[row] && !(loaded && row_is_idle(speed, load, row))) {
            mentions_add(&gaps, (size_t)lines[row], 0);
            left_out[row] = true;
        }
    if (column)
        report_mentions(report, &gaps, "Left out, for a blank in the column \"%.60s\"",
                        column->source ? column->source : column->name);
}

/* Whether a label is written only where it changes, as merged cells come out of a spreadsheet. */
static bool heads_runs(const Column *column, size_t rows)
{
    size_t runs = 0, last = 0;
    for (size_t row = 0; row < rows; row++) {
        if (!column->texts[row])
            continue;
        if (runs++ == 0 ? row > 0 : row == last + 1 || column_cells_equal(column, row, last))
            return false;
        last = row;
    }
    return runs > 1;
}

void fill_fuel_labels(Table *measured, Report *report)
{
    for (size_t i = 0; i < measured->columns->len; i++) {
        Column *column = table_column(measured, i);
        if (!may_be_group(column) ||
            !heading_has_word(column->name, "fuel blend kraftstoff carburant 燃油 燃料", true) ||
            !heads_runs(column, measured->rows))
            continue;
        for (size_t row = 1; row < measured->rows; row++)
            column->texts[row] = column->texts[row] ? column->texts[row] : column->texts[row - 1];
        report_warn(report, "In the column \"%.60s\", a blank was taken to be the fuel above it.",
                    column->source);
    }
}

static uint64_t cell_key(const Column *column, size_t row)
{
    uint64_t key = 0;
    if (column && column->texts && column->texts[row])
        key = g_str_hash(column->texts[row]) + UINT64_C(1);
    else if (column && column->values && !isnan(column->values[row]))
        memcpy(&key, &column->values[row], sizeof key);
    return key;
}

/* For each row of a part, a hash of its cells in the columns of `like`, and of its stated speed and fuel. */
static uint64_t *row_keys(const DatasetPart *part, const Table *like)
{
    const Table *table = part->measured;
    double stated[] = {part->facts.speed_rpm, engine_of(&part->facts).fuel_lhv_mj_kg};
    uint64_t start =
        random_stream(cell_key(&(Column){.values = stated}, 0), cell_key(&(Column){.values = stated}, 1))
            .state;
    uint64_t *key = g_new(uint64_t, table->rows + 1);
    for (size_t row = 0; row < table->rows; row++)
        key[row] = start;
    for (size_t i = 0; i < like->columns->len; i++) {
        const char *name = table_column(like, i)->name;
        const Column *column = table_find(table, name);
        for (size_t row = 0; row < table->rows && !g_str_equal(name, "source_line"); row++)
            key[row] = random_stream(key[row], cell_key(column, row)).state;
    }
    return key;
}

/* Marks the runs of rows that earlier parts have already, as when a growing file is added each day. */
static bool mark_copies(const Dataset *dataset, bool *left_out, Report *report)
{
    const DatasetPart *last = last_part(dataset);
    const Table *table = last->measured;
    size_t rows = 0;
    for (const DatasetPart *part = dataset_part(dataset, 0); part <= last; part++)
        rows += part->measured->rows;
    SCRATCH(scratch);
    KeyIndex index = key_index_new(rows, &scratch);
    if (scratch.failed)
        return fault_no_memory(report->fault);
    for (const DatasetPart *part = dataset_part(dataset, 0); part < last; part++) {
        g_autofree uint64_t *key = row_keys(part, table);
        for (size_t row = 0; row < part->measured->rows; row++)
            key_index_add(&index, key[row]);
    }
    g_autofree uint64_t *key = row_keys(last, table);
    const double *lines = lines_of(table);
    Mentions copies = {0};
    for (size_t known = index.count, start = 0, end = 0; start < table->rows; start = ++end) {
        while (end < table->rows && (left_out[end] || key_index_add(&index, key[end]) < known))
            end++;
        size_t run = 0;
        for (size_t row = start; row < end; row++)
            run += !left_out[row];
        for (size_t row = start; run >= MIN_COPIED_RUN && row < end; row++) {
            if (!left_out[row])
                mentions_add(&copies, (size_t)lines[row], 0);
            left_out[row] = true;
        }
        if (run == table->rows && run < MIN_COPIED_RUN)
            report_warn(report, "The data set has the same rows already. They were added again, as repeats.");
    }
    report_mentions(report, &copies, "Left out, as duplicates of rows that the data set has already");
    return true;
}

bool leave_out_rows(Dataset *dataset, Table *table, size_t rows_before, Report *report)
{
    Table *measured = last_part(dataset)->measured;
    const Column *flow = column_of(table, QUANTITY_FUEL), *bsfc = column_of(table, QUANTITY_BSFC);
    const Column *load = first_of(measured, FAMILY_LOAD);
    g_autofree bool *left_out = g_new0(bool, table->rows + 1);
    mark_gaps(table, first_of(table, FAMILY_SPEED), false, left_out, report);
    mark_gaps(table, load ? table_find(table, load->name) : NULL, false, left_out, report);
    /* A row without load has no BSFC to give, but it does have a fuel flow. */
    bool has_flow = flow && flow->source && (!bsfc || column_of(table, QUANTITY_POWER));
    mark_gaps(table, has_flow ? flow : bsfc, !has_flow, left_out, report);
    for (char *const *input = dataset->inputs; input && *input; input++)
        mark_gaps(table, table_find(table, *input), false, left_out, report);
    if (!memchr(left_out, false, table->rows))
        return refuse_no_rows(report->fault);
    if (rows_before > 0 && !mark_copies(dataset, left_out, report))
        return false;
    table_remove_rows(table, left_out);
    table_remove_rows(measured, left_out);
    return true;
}

/* 1 for true, 0 for false or a blank, and anything else for what is no mark. */
static double mark_in(const Column *column, size_t row)
{
    if (column->values)
        return isnan(column->values[row]) ? 0 : column->values[row];
    const char *text = column->texts[row];
    return !text || g_ascii_strcasecmp(text, "false") == 0 ? 0
           : g_ascii_strcasecmp(text, "true") == 0         ? 1
                                                           : NAN;
}

void check_marks(Table *measured, Report *report)
{
    Column *marks = table_find(measured, EXCLUDED_COLUMN);
    for (size_t row = 0; marks && row < measured->rows; row++)
        if (mark_in(marks, row) != 0 && mark_in(marks, row) != 1) {
            set_column_aside(measured, marks, measured);
            report_warn(report,
                        "\"%.60s\" holds more than true and false, so it excludes no row. It is kept as %s.",
                        marks->source, marks->name);
            return;
        }
}

static bool same_lines(const Table *table, const Table *other)
{
    return table->rows == other->rows &&
           memcmp(lines_of(table), lines_of(other), table->rows * sizeof(double)) == 0;
}

static bool inherits_exclusions(const Dataset *dataset, const Dataset *base)
{
    const GArray *now = dataset->stated_exclusions, *before = base->stated_exclusions;
    return now->len > 0 && now->len == before->len &&
           memcmp(now->data, before->data, now->len * sizeof(double)) == 0;
}

bool take_exclusions(Dataset *dataset, Table *table, size_t rows_before, const Dataset *revised,
                     Report *report)
{
    bool same_rows = revised && same_lines(table, revised->table);
    if (revised && !same_rows && inherits_exclusions(dataset, revised))
        return report_refuse(report, "exclude",
                             "Read in this way, the file has other rows, so the excluded ones are no longer "
                             "known. Add an empty exclude=, and exclude them anew afterwards.");
    const Column *marks = table_find(table, EXCLUDED_COLUMN);
    /* Marks count once, or they would undo what a revision has put back. */
    bool counted =
        marks && same_rows &&
        (!marks->stated || json_object_get(last_part(revised)->options, STATED_PREFIX EXCLUDED_COLUMN));
    for (size_t row = 0; marks && !counted && row < table->rows; row++) {
        double number = (double)(rows_before + row + 1);
        if (mark_in(marks, row) == 1)
            g_array_append_val(dataset->stated_exclusions, number);
    }
    table_remove(table, EXCLUDED_COLUMN);
    table_remove(last_part(dataset)->measured, EXCLUDED_COLUMN);
    return true;
}
