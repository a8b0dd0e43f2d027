/* After "MAT-File Format" (The MathWorks), whose names the constants have. */
#include "formats/read/mat.h"

#include "base/memory.h"
#include "formats/read/sheet.h"

#include <assert.h>
#define ZLIB_CONST
#include <zlib.h>

enum { TAG_BYTES = 8, LEVEL_4_HEADER_BYTES = 20 };
enum {
    MI_INT8 = 1,
    MI_UINT8,
    MI_INT16,
    MI_UINT16,
    MI_INT32,
    MI_UINT32,
    MI_SINGLE,
    MI_DOUBLE = 9,
    MI_INT64 = 12,
    MI_UINT64,
    MI_MATRIX,
    MI_COMPRESSED
};
enum { MX_CELL = 1, MX_STRUCT, MX_DOUBLE = 6, MX_UINT64 = 15, FLAG_LOGICAL = 0x200, FLAG_COMPLEX = 0x800 };
/* Structs are seldom nested deeper, and a name must fit a col.NAME option. */
enum { MAX_DEPTH = 8, LONGEST_NAME = 200 };
/* Far more than a map has. Empty cells deflate so well that a small file could else hold a core for many
 * seconds. */
enum { MAX_ITEMS = 1000000 };

/* A data element's content, or what is still unread of it. */
typedef struct {
    uint32_t type;
    const uint8_t *data;
    size_t size;
} MatElement;

typedef struct {
    MatContents *contents;
    bool swapped;
    size_t items; /* the variables, cells and fields so far, of any kind */
    Fault *fault;
} MatReader;

static bool is_level_5(const char *bytes, size_t size)
{
    return size >= MAT_HEADER_BYTES &&
           (memcmp(bytes + 124, "\0\1IM", 4) == 0 || memcmp(bytes + 124, "\1\0MI", 4) == 0 ||
            memcmp(bytes + 124, "\0\2IM", 4) == 0);
}

/* 0 if the type is not one of numbers. */
static size_t type_size(uint32_t type)
{
    static const uint8_t sizes[] = {
        [MI_INT8] = 1,   [MI_UINT8] = 1,  [MI_INT16] = 2,  [MI_UINT16] = 2, [MI_INT32] = 4,
        [MI_UINT32] = 4, [MI_SINGLE] = 4, [MI_DOUBLE] = 8, [MI_INT64] = 8,  [MI_UINT64] = 8};
    return type < COUNT_OF(sizes) ? sizes[type] : 0;
}

/* A file that is not swapped has the least significant byte first. */
static uint64_t unsigned_at(const uint8_t *data, size_t size, bool swapped)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | data[swapped ? i : size - 1 - i];
    return value;
}

double mat_value(const MatArray *array, size_t index)
{
    assert(index < array->rows * array->columns);
    size_t size = type_size(array->type);
    uint64_t bits = unsigned_at(array->data + index * size, size, array->swapped);
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    switch (array->type) {
    case MI_DOUBLE:
        return wide.value;
    case MI_SINGLE:
        return narrow.value;
    case MI_INT8:
        return (int8_t)bits;
    case MI_INT16:
        return (int16_t)bits;
    case MI_INT32:
        return (int32_t)bits;
    case MI_INT64:
        return (double)(int64_t)bits;
    default:
        return (double)bits;
    }
}

static bool refuse_damaged(const MatReader *reader)
{
    return fault_set(reader->fault, FAULT_UNREADABLE,
                     "The MAT file is cut short or damaged. Save it again, with save('engine.mat', '-v7').");
}

static uint32_t word_at(const MatReader *reader, const uint8_t *data)
{
    return (uint32_t)unsigned_at(data, sizeof(uint32_t), reader->swapped);
}

/* Takes the next element off `rest`. One of up to four bytes lies inside its tag. */
static bool take_element(const MatReader *reader, MatElement *rest, MatElement *element)
{
    if (rest->size < TAG_BYTES)
        return refuse_damaged(reader);
    uint32_t tag = word_at(reader, rest->data);
    bool small = tag >> 16;
    *element = small ? (MatElement){tag & 0xffff, rest->data + 4, tag >> 16}
                     : (MatElement){tag, rest->data + TAG_BYTES, word_at(reader, rest->data + 4)};
    if (element->size > (small ? 4 : rest->size - TAG_BYTES))
        return refuse_damaged(reader);
    size_t padded = small ? 0 : tag == MI_COMPRESSED ? element->size : (element->size + 7) / 8 * 8;
    size_t length = MIN(TAG_BYTES + padded, rest->size);
    rest->data += length;
    rest->size -= length;
    return true;
}

static bool read_array(MatReader *reader, MatElement rest, const char *name, int depth);

static bool add_array(MatReader *reader, MatElement real, const char *name, size_t rows, size_t columns)
{
    size_t size = type_size(real.type);
    if (size == 0 || real.size / size != rows * columns)
        return refuse_damaged(reader);
    if (reader->contents->arrays->len == MAX_MAT_VARIABLES)
        return fault_set(
            reader->fault, FAULT_UNUSABLE,
            "The MAT file has more than %d arrays, which is the limit. Save only those of the map.",
            MAX_MAT_VARIABLES);
    MatArray array = {g_strdup(name), rows, columns, real.data, real.type, reader->swapped};
    g_array_append_val(reader->contents->arrays, array);
    return true;
}

static bool read_cells(MatReader *reader, MatElement rest, const char *name, int depth)
{
    for (size_t index = 1; rest.size > 0; index++) {
        MatElement cell = {0};
        g_autofree char *path = g_strdup_printf("%s{%zu}", name, index);
        if (!take_element(reader, &rest, &cell) || !read_array(reader, cell, path, depth + 1))
            return false;
    }
    return true;
}

/* The fields of each of `count` structs follow a table of their names. */
static bool read_structs(MatReader *reader, MatElement rest, const char *name, size_t count, int depth)
{
    MatElement length = {0}, names = {0};
    if (!take_element(reader, &rest, &length) || !take_element(reader, &rest, &names))
        return false;
    size_t width = length.size == 4 ? word_at(reader, length.data) : 0,
           fields = width ? names.size / width : 0;
    for (size_t i = 0; fields > 0 && rest.size > 0; i++) {
        const char *field = (const char *)names.data + i % fields * width;
        int shown = (int)MIN(width, LONGEST_NAME);
        g_autofree char *path = count > 1
                                    ? g_strdup_printf("%s(%zu).%.*s", name, i / fields + 1, shown, field)
                                    : g_strdup_printf("%s.%.*s", name, shown, field);
        MatElement value = {0};
        if (!take_element(reader, &rest, &value) || !read_array(reader, value, path, depth + 1))
            return false;
    }
    return true;
}

/* Only an array at the top has a name of its own; `name` is then NULL. */
static bool read_array(MatReader *reader, MatElement rest, const char *name, int depth)
{
    if (rest.type != MI_MATRIX)
        return refuse_damaged(reader);
    if (++reader->items > MAX_ITEMS)
        return fault_set(reader->fault, FAULT_UNUSABLE,
                         "The MAT file has more than %d variables, cells and fields, which is the limit. "
                         "Save only those of the map.",
                         MAX_ITEMS);
    MatElement flags = {0}, shape = {0}, own_name = {0}, real = {0};
    if (rest.size == 0 || depth > MAX_DEPTH)
        return true;
    if (!take_element(reader, &rest, &flags) || flags.size < 4)
        return refuse_damaged(reader);
    uint32_t bits = word_at(reader, flags.data), kind = bits & 0xff;
    bool is_real = kind >= MX_DOUBLE && kind <= MX_UINT64 && !(bits & (FLAG_LOGICAL | FLAG_COMPLEX));
    if (!is_real && kind != MX_CELL && kind != MX_STRUCT)
        return true;
    if (!take_element(reader, &rest, &shape) || !take_element(reader, &rest, &own_name))
        return false;
    g_autofree char *path =
        name ? g_strdup(name) : g_strndup((const char *)own_name.data, MIN(own_name.size, LONGEST_NAME));
    if (shape.size != 8 || !*path || strlen(path) > LONGEST_NAME || !g_utf8_validate(path, -1, NULL))
        return true;
    size_t rows = word_at(reader, shape.data), columns = word_at(reader, shape.data + 4);
    if (rows == 0 || columns == 0)
        return true;
    if (kind == MX_CELL)
        return read_cells(reader, rest, path, depth);
    if (kind == MX_STRUCT)
        return read_structs(reader, rest, path, rows * columns, depth);
    return take_element(reader, &rest, &real) && add_array(reader, real, path, rows, columns);
}

static bool inflate_into(z_stream *stream, uint8_t *out, size_t size)
{
    stream->next_out = out;
    stream->avail_out = (uInt)size;
    int status = inflate(stream, Z_SYNC_FLUSH);
    return (status == Z_OK || status == Z_STREAM_END) && stream->avail_out == 0;
}

static bool inflate_array(MatReader *reader, z_stream *stream, MatElement *array)
{
    uint8_t tag[TAG_BYTES];
    if (!inflate_into(stream, tag, sizeof tag))
        return refuse_damaged(reader);
    size_t size = word_at(reader, tag + 4);
    if (size > MAX_INFLATED_BYTES - reader->contents->inflated_bytes)
        return fault_set(reader->fault, FAULT_TOO_LARGE,
                         "The MAT file inflates to more than %d MiB, which is the limit. Save only the "
                         "variables of the map.",
                         MAX_INFLATED_BYTES >> 20);
    if (!memory_charge(size))
        return fault_no_memory(reader->fault);
    reader->contents->inflated_bytes += size;
    uint8_t *data = g_malloc(size + 1);
    g_ptr_array_add(reader->contents->inflated, data);
    *array = (MatElement){word_at(reader, tag), data, size};
    /* Only at the stream's end is its checksum compared. */
    return ((size == 0 || inflate_into(stream, data, size)) && inflate(stream, Z_FINISH) == Z_STREAM_END) ||
           refuse_damaged(reader);
}

/* Replaces a compressed element with the one that it holds, whose tag tells its size beforehand. */
static bool inflate_element(MatReader *reader, MatElement *element)
{
    z_stream stream = {.next_in = element->data, .avail_in = (uInt)element->size};
    if (inflateInit(&stream) != Z_OK)
        return fault_no_memory(reader->fault);
    bool inflated = inflate_array(reader, &stream, element);
    inflateEnd(&stream);
    return inflated;
}

/* Level 4 has no mark: each array follows five words (kind, rows, columns, whether complex, length of the
 * name) and its name. The kind's decimal digits are the byte order, 0, the type, and 0 unless it is text or
 * sparse. Only files with the least significant byte first are still met. */
static bool starts_level_4(const uint8_t *data, size_t size)
{
    if (size < LEVEL_4_HEADER_BYTES)
        return false;
    uint64_t kind = unsigned_at(data, 4, false), length = unsigned_at(data + 16, 4, false);
    return kind < 60 && kind % 10 <= 2 && unsigned_at(data + 12, 4, false) <= 1 && length > 1 &&
           length <= MIN(LONGEST_NAME, size - LEVEL_4_HEADER_BYTES) &&
           g_utf8_validate_len((const char *)data + LEVEL_4_HEADER_BYTES, length - 1, NULL) &&
           !data[LEVEL_4_HEADER_BYTES + length - 1];
}

static bool read_level_4(MatReader *reader, const uint8_t *data, const uint8_t *end)
{
    static const uint32_t types[] = {MI_DOUBLE, MI_SINGLE, MI_INT32, MI_INT16, MI_UINT16, MI_UINT8};
    while (data < end) {
        if (!starts_level_4(data, (size_t)(end - data)))
            return refuse_damaged(reader);
        uint32_t kind = word_at(reader, data), type = types[kind / 10];
        size_t rows = word_at(reader, data + 4), columns = word_at(reader, data + 8),
               parts = 1 + word_at(reader, data + 12);
        const char *name = (const char *)data + LEVEL_4_HEADER_BYTES;
        data += LEVEL_4_HEADER_BYTES + word_at(reader, data + 16);
        if (rows * columns > (size_t)(end - data) / type_size(type) / parts)
            return refuse_damaged(reader);
        MatElement real = {type, data, rows * columns * type_size(type)};
        if (kind % 10 == 0 && parts == 1 && real.size > 0 && !add_array(reader, real, name, rows, columns))
            return false;
        data += parts * real.size;
    }
    return true;
}

bool mat_is_file(const char *bytes, size_t size)
{
    return is_level_5(bytes, size) || starts_level_4((const uint8_t *)bytes, size);
}

static void array_clear(void *array)
{
    g_free(((MatArray *)array)->name);
}

bool mat_read(const char *bytes, size_t size, MatContents *contents, Fault *fault)
{
    assert(mat_is_file(bytes, size));
    *contents =
        (MatContents){g_array_new(FALSE, FALSE, sizeof(MatArray)), g_ptr_array_new_with_free_func(g_free), 0};
    g_array_set_clear_func(contents->arrays, array_clear);
    if (!is_level_5(bytes, size))
        return read_level_4(&(MatReader){.contents = contents, .fault = fault}, (const uint8_t *)bytes,
                            (const uint8_t *)bytes + size);
    if (bytes[125] == 2)
        return fault_set(
            fault, FAULT_UNREADABLE,
            "This MAT file is of version 7.3, which is HDF5. Save it again, with save('engine.mat', '-v7').");
    MatReader reader = {.contents = contents, .swapped = bytes[126] == 'M', .fault = fault};
    for (MatElement rest = {0, (const uint8_t *)bytes + MAT_HEADER_BYTES, size - MAT_HEADER_BYTES};
         rest.size > 0;) {
        MatElement element = {0};
        if (!take_element(&reader, &rest, &element) ||
            (element.type == MI_COMPRESSED && !inflate_element(&reader, &element)) ||
            !read_array(&reader, element, NULL, 0))
            return false;
    }
    return true;
}

void mat_contents_clear(MatContents *contents)
{
    memory_refund(contents->inflated_bytes);
    g_clear_pointer(&contents->arrays, g_array_unref);
    g_clear_pointer(&contents->inflated, g_ptr_array_unref);
}
