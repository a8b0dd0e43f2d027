#include "formats/read/json.h"

#include "base/memory.h"
#include "formats/read/text.h"

#include <malloc.h>
#include <math.h>

enum { MAX_JSON_BYTES = 16 << 20 };
/* Real points take about 10 bytes of memory for each byte of JSON; "[{},{},…]" takes 80. */
enum { USUAL_PER_BYTE = 10, BUDGET_PER_BYTE = 24, MIN_BUDGET = 8 << 20 };

/* Only counts: jansson does not survive every failed allocation. `feed` ends the input instead. */
static _Thread_local size_t allocated;

static void *allocate(size_t size)
{
    allocated += size;
    void *block = malloc(size);
    memory_take(block ? malloc_usable_size(block) + sizeof(size_t) : 0); /* with malloc's own header */
    return block;
}

static void release(void *block)
{
    memory_refund(malloc_usable_size(block) + sizeof(size_t));
    free(block);
}

__attribute__((constructor)) static void install_allocator(void)
{
    json_set_alloc_funcs(allocate, release);
    json_object_seed(0);
}

typedef struct {
    const char *text;
    size_t left, budget;
} JsonSource;

static size_t feed(void *buffer, size_t capacity, void *argument)
{
    JsonSource *source = argument;
    size_t size = allocated > source->budget || !memory_charge(0) ? 0 : MIN(capacity, source->left);
    memcpy(buffer, source->text, size);
    source->text += size;
    source->left -= size;
    return size;
}

/* The next byte that is not a space, a byte-order mark's or the zero half of a wide character; else 0. */
static char next_visible(const char **at, const char *end)
{
    while (*at < end) {
        char byte = *(*at)++;
        if (!strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", byte))
            return byte;
    }
    return 0;
}

bool read_is_json(const char *bytes, size_t size)
{
    const char *end = bytes + size;
    char first = next_visible(&bytes, end);
    /* A bench's file may open with "[Header]". */
    return first == '{' || (first == '[' && strchr("{[]\"", next_visible(&bytes, end)));
}

json_t *read_json(const char *bytes, size_t size, Report *report)
{
    g_autoptr(GBytes) decoded = text_decode(bytes, size, NULL, report);
    if (!decoded)
        return NULL;
    const char *text = g_bytes_get_data(decoded, &size);
    if (size > MAX_JSON_BYTES) {
        fault_set(report->fault, FAULT_TOO_LARGE, "JSON is limited to %d MiB. Send a large table as CSV.",
                  MAX_JSON_BYTES >> 20);
        return NULL;
    }
    if (!memory_expect(size * USUAL_PER_BYTE, report->fault))
        return NULL;
    JsonSource source = {text ? text : "", size, MIN_BUDGET + size * BUDGET_PER_BYTE};
    json_error_t error;
    allocated = 0;
    json_t *value = json_load_callback(feed, &source, JSON_REJECT_DUPLICATES, &error);
    if (allocated > source.budget) {
        g_clear_pointer(&value, json_decref);
        fault_set(report->fault, FAULT_TOO_LARGE,
                  "The JSON holds too many values. Send a large table as CSV.");
    } else if (!value) {
        fault_set(report->fault, FAULT_UNREADABLE, "The body is not valid JSON: %s (line %d, column %d).",
                  error.text, error.line, error.column);
    }
    return value;
}

typedef struct {
    const char *name[MAX_TABLE_COLUMNS];
    size_t count;
    GHashTable *places; /* from a name to its entry above */
} MemberNames;

/* Points nearly always list their members in one order, which makes `guess` right. */
static size_t column_of(MemberNames *names, const char *name, size_t guess)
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
    /* A long time stamp has more digits than a double. */
    if (json_is_integer(value) && fabs(json_number_value(value)) >= 1e15) {
        g_autofree char *digits = g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
        return cell_of_text(pool, digits, strlen(digits));
    }
    if (json_is_number(value))
        return cell_of_number(pool, json_number_value(value));
    const char *text =
        json_is_boolean(value) ? (json_is_true(value) ? "true" : "false") : json_string_value(value);
    return text ? cell_of_text(pool, text, strlen(text)) : 0;
}

static bool add_point(Sheet *sheet, MemberNames *names, json_t *point, size_t row, Report *report)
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
            return table_check_size(0, column + 1, report->fault);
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
    MemberNames names = {.places = places};
    g_autoptr(Sheet) sheet = sheet_new(pool, report->fault);
    for (size_t row = 0; row < rows; row++)
        if (!add_point(sheet, &names, json_array_get(points, row), row, report))
            return NULL;

    Frame *frame = frame_of_rows(sheet, NULL, rows, names.count);
    if (!frame)
        return NULL;
    for (size_t column = 0; column < names.count; column++)
        heading_set_text(&frame->headings[column], heading_tidied(names.name[column]));
    frame->point_is_usual = true;
    return frame;
}
