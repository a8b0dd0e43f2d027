#include "formats/read/json.h"

#include "base/memory.h"
#include "formats/read/number.h"
#include "formats/read/text.h"

#include <malloc.h>
#include <math.h>
#include <yajl/yajl_parse.h>

/* No request is nested a quarter as deep. */
#define MAX_DEPTH 32
enum { MAX_JSON_BYTES = 16 << 20 };
/* Bytes of memory for each byte of JSON: real points take 2 in a sheet and 10 in a tree; "[{},{},…]"
 * takes 80. */
enum { SHEET_PER_BYTE = 2, TREE_PER_BYTE = 10, BUDGET_PER_BYTE = 24, MIN_BUDGET = 8 << 20 };
/* About what jansson allocates for each, besides their texts. */
enum { CONTAINER_BYTES = 224, MEMBER_BYTES = 72, VALUE_BYTES = 40 };

/* Every tree of jansson's is charged to the memory account, with malloc's own header. */
static void *allocate(size_t size)
{
    void *block = malloc(size);
    memory_take(block ? malloc_usable_size(block) + sizeof(size_t) : 0);
    return block;
}

static void release(void *block)
{
    memory_refund(malloc_usable_size(block) + sizeof(size_t));
    free(block);
}

__attribute__((constructor)) static void prepare_jansson(void)
{
    json_set_alloc_funcs(allocate, release);
    json_object_seed(0);
}

typedef struct {
    Report *report;
    const char *error; /* what makes the document invalid, beyond its syntax */
    GString *token;    /* the last number, with a terminator */
    size_t depth;
    /* The tree. */
    json_t *root, *open[MAX_DEPTH];
    GString *key;
    size_t budget;
    /* The points. */
    PointSheet *points;
    size_t points_depth; /* while their list is open, the depth inside it; else 0 */
    GHashTable *columns; /* from a name to its column, from 1 */
    size_t next_column;
    size_t named_in[MAX_TABLE_COLUMNS]; /* the last point, from 1, that had each name */
} JsonReader;

static bool reject(JsonReader *reader, const char *error)
{
    reader->error = error;
    return false;
}

/* Escapes can spell a NUL, or half a surrogate pair. */
static bool check_text(JsonReader *reader, const char *text, size_t length)
{
    return g_utf8_validate_len(text, length, NULL) ||
           reject(reader, "a string has an escape that is no character");
}

/* The tree. */

/* Takes over the value. */
static bool add_to_tree(JsonReader *reader, json_t *value, size_t bytes)
{
    json_t *parent = reader->depth > 0 ? reader->open[reader->depth - 1] : NULL;
    bytes += json_is_object(parent) ? MEMBER_BYTES + reader->key->len : sizeof value;
    if (!parent)
        reader->root = value;
    else if (json_is_object(parent) ? json_object_set_new_nocheck(parent, reader->key->str, value)
                                    : json_array_append_new(parent, value))
        return fault_no_memory(reader->report->fault);
    if (bytes > reader->budget)
        return fault_set(reader->report->fault, FAULT_TOO_LARGE,
                         "The JSON holds too many values. Send a large table as CSV.");
    reader->budget -= bytes;
    return memory_charge(0) || fault_no_memory(reader->report->fault);
}

/* The points. */

static size_t open_row(const JsonReader *reader)
{
    return reader->points->sheet->row_count;
}

static const char *open_name(const JsonReader *reader)
{
    return reader->points->names->pdata[reader->next_column - 1];
}

static bool refuse_point(const JsonReader *reader)
{
    return report_refuse_row(reader->report, open_row(reader), open_row(reader) + 1, NULL,
                             "it must be an object, such as {\"speed_rpm\": 2000, \"torque_nm\": 100}.");
}

static void begin_points(JsonReader *reader)
{
    PointSheet *points = reader->points;
    points->pool = cell_pool_new(0);
    points->sheet = sheet_new(points->pool, reader->report->fault);
    points->names = g_ptr_array_new_with_free_func(g_free);
    reader->points_depth = reader->depth;
    reader->report->of_json = true;
}

/* Points nearly always list their members in one order, which spares the search. */
static bool find_column(JsonReader *reader, const char *name, size_t length)
{
    GPtrArray *names = reader->points->names;
    const char *usual = reader->next_column < names->len ? names->pdata[reader->next_column] : NULL;
    if (usual && strlen(usual) == length && memcmp(usual, name, length) == 0) {
        reader->next_column++;
        return true;
    }
    if (!check_text(reader, name, length))
        return false;
    g_autofree char *copy = g_strndup(name, length);
    reader->next_column = GPOINTER_TO_SIZE(g_hash_table_lookup(reader->columns, copy));
    if (reader->next_column > 0)
        return true;
    reader->next_column = names->len + 1;
    g_hash_table_insert(reader->columns, copy, GSIZE_TO_POINTER(reader->next_column));
    g_ptr_array_add(names, g_steal_pointer(&copy));
    return table_check_size(0, names->len, reader->report->fault);
}

static bool add_cell(JsonReader *reader, Cell cell)
{
    if (reader->depth == reader->points_depth)
        return refuse_point(reader);
    if (reader->depth == reader->points_depth + 1)
        sheet_put(reader->points->sheet, reader->next_column - 1, cell);
    return true;
}

/* The list in the points that `optimize` answers with reads as a blank, so that they can come back. */
static bool open_in_points(JsonReader *reader, bool is_object)
{
    if (reader->depth == reader->points_depth) {
        reader->next_column = 0;
        return is_object || refuse_point(reader);
    }
    const char *name = open_name(reader);
    return (!is_object && g_str_equal(name, "at_bound")) ||
           report_refuse_row(reader->report, open_row(reader), open_row(reader) + 1, name,
                             "\"%.60s\" must be a number.", name);
}

/* yajl's events. Each returns whether to go on. */

static int on_null(void *data)
{
    JsonReader *reader = data;
    return reader->points_depth ? add_cell(reader, 0) : add_to_tree(reader, json_null(), 0);
}

static int on_string(void *data, const unsigned char *bytes, size_t length)
{
    JsonReader *reader = data;
    const char *text = (const char *)bytes;
    return check_text(reader, text, length) &&
           (reader->points_depth
                ? add_cell(reader, cell_of_text(reader->points->pool, text, length))
                : add_to_tree(reader, json_stringn_nocheck(text, length), VALUE_BYTES + length));
}

static int on_boolean(void *data, int value)
{
    JsonReader *reader = data;
    const char *text = value ? "true" : "false";
    return reader->points_depth ? on_string(reader, (const unsigned char *)text, strlen(text))
                                : add_to_tree(reader, json_boolean(value), 0);
}

static int on_number(void *data, const char *text, size_t length)
{
    JsonReader *reader = data;
    const char *token = g_string_append_len(g_string_truncate(reader->token, 0), text, (gssize)length)->str;
    double number = 0;
    if (!number_parse(token, '.', &number))
        number = g_ascii_strtod(token, NULL);
    if (!isfinite(number))
        return reject(reader, "a number is too big");
    /* A long time stamp has more digits than a double. */
    if (reader->points_depth)
        return add_cell(reader, fabs(number) < 1e15 || strpbrk(token, ".eE")
                                    ? cell_of_number(reader->points->pool, number)
                                    : cell_of_text(reader->points->pool, text, length));
    gint64 integer = 0;
    if (strpbrk(token, ".eE"))
        return add_to_tree(reader, json_real(number), VALUE_BYTES);
    return g_ascii_string_to_signed(token, 10, G_MININT64, G_MAXINT64, &integer, NULL)
               ? add_to_tree(reader, json_integer(integer), VALUE_BYTES)
               : reject(reader, "an integer is too big");
}

static int on_key(void *data, const unsigned char *bytes, size_t length)
{
    JsonReader *reader = data;
    const char *name = (const char *)bytes;
    bool again = false;
    if (reader->points_depth) {
        if (!find_column(reader, name, length))
            return false;
        again = reader->named_in[reader->next_column - 1] > open_row(reader);
        reader->named_in[reader->next_column - 1] = open_row(reader) + 1;
    } else {
        if (!check_text(reader, name, length))
            return false;
        g_string_append_len(g_string_truncate(reader->key, 0), name, (gssize)length);
        again = json_object_get(reader->open[reader->depth - 1], reader->key->str);
    }
    return !again || reject(reader, "duplicate object key");
}

static bool open_container(JsonReader *reader, bool is_object)
{
    if (reader->depth == MAX_DEPTH)
        return reject(reader, "it is nested more than " G_STRINGIFY(MAX_DEPTH) " deep, which is the limit");
    if (reader->points_depth) {
        bool fits = open_in_points(reader, is_object);
        reader->depth++;
        return fits;
    }
    bool of_points = reader->points && !is_object &&
                     (reader->depth == 0 || (reader->depth == 1 && g_str_equal(reader->key->str, "points")));
    json_t *container = is_object ? json_object() : json_array();
    if (!add_to_tree(reader, container, CONTAINER_BYTES))
        return false;
    reader->open[reader->depth++] = container;
    if (of_points)
        begin_points(reader);
    return true;
}

static int on_object(void *data)
{
    return open_container(data, true);
}

static int on_array(void *data)
{
    return open_container(data, false);
}

static int on_close(void *data)
{
    JsonReader *reader = data;
    reader->depth--;
    if (reader->depth < reader->points_depth)
        reader->points_depth = 0;
    else if (reader->points_depth && reader->depth == reader->points_depth)
        sheet_end_row(reader->points->sheet, open_row(reader) + 1);
    return reader->report->fault->kind == FAULT_NONE;
}

static void refuse_invalid(yajl_handle parser, const char *error, const char *text, size_t offset,
                           Fault *fault)
{
    size_t line = 1, column = 0;
    for (size_t i = 0; i < offset; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 0 : column + ((text[i] & 0xc0) != 0x80);
    }
    char *syntax = (char *)yajl_get_error(parser, false, NULL, 0);
    const char *reason = error ? error : syntax ? g_strchomp(syntax) : "";
    fault_set(fault, FAULT_UNREADABLE, "The body is not valid JSON: %s (line %zu, column %zu).", reason, line,
              column);
    yajl_free_error(parser, (unsigned char *)syntax);
}

static json_t *parse(const char *text, size_t size, PointSheet *points, Report *report)
{
    static const yajl_callbacks events = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    g_autoptr(GString) token = g_string_new(NULL), key = g_string_new(NULL);
    g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
    JsonReader reader = {.report = report,
                         .token = token,
                         .key = key,
                         .budget = MIN_BUDGET + size * BUDGET_PER_BYTE,
                         .points = points,
                         .columns = columns};
    yajl_handle parser = yajl_alloc(&events, NULL, &reader);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    bool read_all = yajl_parse(parser, (const unsigned char *)text, size) == yajl_status_ok;
    size_t offset = read_all ? size : yajl_get_bytes_consumed(parser);
    if (!read_all || yajl_complete_parse(parser) != yajl_status_ok) {
        refuse_invalid(parser, reader.error, text, MIN(offset, size), report->fault);
        g_clear_pointer(&reader.root, json_decref);
    }
    yajl_free(parser);
    return reader.root;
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

json_t *read_json(const char *bytes, size_t size, PointSheet *points, Report *report)
{
    g_autoptr(GBytes) decoded = text_decode(bytes, size, NULL, report);
    if (!decoded)
        return NULL;
    const char *text = g_bytes_get_data(decoded, &size);
    if (size <= MAX_JSON_BYTES)
        return memory_expect(size * (points ? SHEET_PER_BYTE : TREE_PER_BYTE), report->fault)
                   ? parse(text ? text : "", size, points, report)
                   : NULL;
    fault_set(report->fault, FAULT_TOO_LARGE, "JSON is limited to %d MiB. Send a large table as CSV.",
              MAX_JSON_BYTES >> 20);
    return NULL;
}

Frame *points_frame(const PointSheet *points, Report *report)
{
    if (!points->sheet || points->sheet->row_count == 0) {
        fault_in_member(report->fault, "/points",
                        "\"points\" must be a list of at least one point, such as "
                        "[{\"speed_rpm\": 2000, \"torque_nm\": 100}].");
        return NULL;
    }
    Frame *frame = frame_of_rows(points->sheet, NULL, points->sheet->row_count, points->names->len);
    if (!frame)
        return NULL;
    for (size_t column = 0; column < frame->columns; column++)
        heading_set_text(&frame->headings[column], heading_tidied(points->names->pdata[column]));
    frame->point_is_usual = true;
    return frame;
}

void point_sheet_clear(PointSheet *points)
{
    sheet_free(points->sheet);
    g_clear_pointer(&points->names, g_ptr_array_unref);
    if (points->pool)
        g_string_free(points->pool, TRUE);
}
