/* JSON points: each name that any of them has is a column. */
#include "formats/read/formats.h"

typedef struct {
    const char *name[MAX_TABLE_COLUMNS];
    size_t count;
    GHashTable *places; /* from a name to its entry above */
} Names;

/* Points nearly always list their members in one order, which makes `guess` right. */
static size_t column_of(Names *names, const char *name, size_t guess)
{
    if (guess < names->count && g_str_equal(names->name[guess], name))
        return guess;
    const char **known = g_hash_table_lookup(names->places, name);
    if (known)
        return (size_t)(known - names->name);
    if (names->count == MAX_TABLE_COLUMNS)
        return MAX_TABLE_COLUMNS;
    names->name[names->count] = name;
    g_hash_table_insert(names->places, (char *)name, &names->name[names->count]);
    return names->count++;
}

static Cell cell_of_json(GString *pool, const json_t *value)
{
    if (json_is_number(value))
        return cell_of_number(pool, json_number_value(value));
    const char *text =
        json_is_boolean(value) ? (json_is_true(value) ? "true" : "false") : json_string_value(value);
    return text ? cell_of_text(pool, text, strlen(text)) : 0;
}

static bool add_point(Sheet *sheet, Names *names, json_t *point, size_t row, Report *report)
{
    if (!json_is_object(point))
        return report_refuse_row(report, row, row + 1, NULL,
                                 "it must be an object, such as {\"speed_rpm\": 2000, \"torque_nm\": 100}.");
    size_t guess = 0;
    for (void *at = json_object_iter(point); at; at = json_object_iter_next(point, at)) {
        const char *name = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        /* The list in the points that `optimize` answers with reads as a blank, so that they can come back.
         */
        if (json_is_object(value) || (json_is_array(value) && !g_str_equal(name, "at_bound")))
            return report_refuse_row(report, row, row + 1, name, "\"%.60s\" must be a number.", name);
        size_t column = column_of(names, name, guess);
        if (column == MAX_TABLE_COLUMNS)
            return sheet_check_size(0, column + 1, report->fault);
        sheet_put(sheet, column, cell_of_json(sheet->pool, value));
        guess = column + 1;
    }
    sheet_end_row(sheet, row + 1);
    return !sheet_failed(sheet);
}

Frame *points_frame(json_t *points, GString *pool, Report *report)
{
    size_t rows = json_array_size(points);
    if (rows == 0) {
        fault_in_member(report->fault, "/points",
                        "\"points\" must be a list of at least one point, such as "
                        "[{\"speed_rpm\": 2000, \"torque_nm\": 100}].");
        return NULL;
    }
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    Names names = {.places = places};
    g_autoptr(Sheet) sheet = sheet_new(pool, report->fault);
    for (size_t row = 0; row < rows; row++)
        if (!add_point(sheet, &names, json_array_get(points, row), row, report))
            return NULL;

    Frame *frame = frame_new(g_steal_pointer(&sheet), names.count);
    for (size_t column = 0; column < names.count; column++)
        frame->headings[column] = (Heading){.text = heading_tidied(names.name[column]), .unit = g_strdup("")};
    frame_take_all_rows(frame);
    frame->point_is_usual = true;
    return frame;
}
