#include "formats/read/commas.h"

#include "formats/read/number.h"

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, G_CSET_DIGITS)];
}

static bool is_integer(const char *text)
{
    return is_digits(text + (*text == '-')) && (*text != '0' || !text[1]);
}

/* A file that has a decimal point shows one in its first rows. */
static bool shows_point(const Sheet *sheet, size_t first)
{
    enum { EXAMINED_ROWS = 100 };
    for (size_t row = first; row < MIN(sheet->row_count, first + EXAMINED_ROWS); row++)
        for (size_t column = 0; column < sheet->rows[row].width; column++)
            if (strchr(sheet_text(sheet, row, column), '.') &&
                sheet_content(sheet, row, column) == HOLDS_NUMBER)
                return true;
    return false;
}

/* What the cells of a column show, in the rows that have an integer before it. */
typedef struct {
    size_t rows, with_digits, first_with_digits;
    bool leading_zero, rises, falls, numbers_after;
} DigitSurvey;

static DigitSurvey survey_digits(const Sheet *sheet, size_t first, size_t column)
{
    DigitSurvey survey = {0};
    double previous = 0;
    for (size_t row = first; row < sheet->row_count; row++) {
        const char *whole = sheet_text(sheet, row, column - 1), *digits = sheet_text(sheet, row, column);
        if (!is_integer(whole)) {
            if (number_is_possible(whole))
                return (DigitSurvey){0};
            continue;
        }
        survey.rows++;
        if (!is_digits(digits))
            continue;
        double value = cell_estimate(sheet->pool, sheet_cell(sheet, row, column));
        if (survey.with_digits++ == 0)
            survey.first_with_digits = row;
        survey.leading_zero |= digits[0] == '0' && digits[1];
        survey.rises |= survey.with_digits > 1 && value > previous;
        survey.falls |= survey.with_digits > 1 && value < previous;
        survey.numbers_after |= sheet_content(sheet, row, column + 1) == HOLDS_NUMBER;
        previous = value;
    }
    return survey;
}

static bool holds_decimals(const Sheet *sheet, const Layout *layout, size_t column, const DigitSurvey *survey,
                           const ReadOptions *options)
{
    const char *heading = sheet_text(sheet, layout->names, column);
    bool plausible = 2 * survey->with_digits > survey->rows && !survey->numbers_after;
    if (!*heading)
        return plausible && column < sheet->rows[layout->names].fields;
    /* The numbers of runs only rise or only fall, and a question may carry any along. */
    if (!options->measurements || !survey->rises || !survey->falls)
        return false;
    if (heading_is_one_of(heading, "remark remarks note notes comment comments bemerkung bemerkungen "
                                   "kommentar remarque remarques commentaire 备注"))
        return plausible;
    /* Under any other heading the later cells have slipped, so every row must have decimals. */
    return survey->leading_zero && survey->with_digits == survey->rows &&
           !heading_is_made_of(heading, "id no nr number run test point sample step code");
}

static void join_cells(const Sheet *sheet, size_t first, size_t column)
{
    for (size_t row = first; row < sheet->row_count; row++) {
        const char *whole = sheet_text(sheet, row, column - 1), *digits = sheet_text(sheet, row, column);
        if (!is_integer(whole) || !is_digits(digits))
            continue;
        g_autofree char *number = g_strconcat(whole, ",", digits, NULL);
        Cell *cells = sheet->cells + sheet->rows[row].first;
        cells[column - 1] = cell_of_text(sheet->pool, number, strlen(number));
        memmove(cells + column, cells + column + 1, (--sheet->rows[row].width - column) * sizeof *cells);
    }
}

bool commas_settle(const Sheet *sheet, const Layout *layout, const ReadOptions *options, Report *report)
{
    if (sheet->delimiter != ',' || layout->names == NO_ROW || options->decimal == '.' ||
        shows_point(sheet, layout->first))
        return true;
    /* Only after the last speed, load or fuel is it clear which cells belong together. */
    size_t column = sheet->rows[layout->names].width;
    while (
        column > 0 &&
        !quantities[layout_column_quantity(sheet, layout->names, layout->units, column - 1, options)].family)
        column--;
    DigitSurvey survey = column > 0 ? survey_digits(sheet, layout->first, column) : (DigitSurvey){0};
    if (survey.with_digits == 0 || !holds_decimals(sheet, layout, column, &survey, options))
        return true;
    g_autofree char *header = layout_heading(sheet, layout->names, column - 1);
    if ((options->decimal ? options->decimal : options->decimal_if_ambiguous) == ',') {
        join_cells(sheet, layout->first, column);
        report_warn(report, "The digits after the column \"%.60s\" were read as its decimals.", header);
        return true;
    }
    if (options->decimal_if_ambiguous)
        return true;
    size_t row = survey.first_with_digits;
    report_refuse(
        report, "decimal",
        "\"%.20s,%.20s\" in the column \"%.60s\" (line %u) may be one number with a decimal comma, or two "
        "cells. Say which: decimal=comma for one number, or decimal=point for two.",
        sheet_text(sheet, row, column - 1), sheet_text(sheet, row, column), header, sheet->rows[row].line);
    return report_blame(report, header);
}
