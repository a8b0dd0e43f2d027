/* Uploading and revising a data set, and reading its points and its file. */
#include "formats/write/points.h"
#include "schema/dataset.h"
#include "schema/labels.h"
#include "server/api/handlers.h"
#include "server/api/resources.h"
#include "server/api/upload.h"

enum { PAGE_POINTS = 10000, PAGE_BYTES = 16 << 20 };
/* A cell of a page is held as a number and, in a few digits, as text. */
enum { CELL_BYTES = 12 };

/* A form's files are told apart by their fields. */
typedef enum { FILE_FULL_LOAD, FILE_MOTORING, FILE_TABLE, FILE_KINDS } FileKind;
static const char *const curve_options[] = {[FILE_FULL_LOAD] = "full_load", [FILE_MOTORING] = "motoring"};

static FileKind file_kind(const Upload *upload)
{
    for (FileKind kind = FILE_FULL_LOAD; kind <= FILE_MOTORING; kind++)
        if (g_str_equal(upload->field, curve_options[kind]))
            return kind;
    return upload->filename && g_str_has_suffix(upload->filename, ".vfld") ? FILE_FULL_LOAD : FILE_TABLE;
}

static bool sort_files(Request *request, const Upload *files[FILE_KINDS])
{
    for (size_t i = 0; i < request->uploads->len; i++) {
        const Upload *upload = request->uploads->pdata[i];
        FileKind kind = file_kind(upload);
        if (files[kind])
            return fault_set(&request->fault, FAULT_UNUSABLE,
                             "The form has a file too many, in the field \"%.60s\". Send one table, and "
                             "curves in the fields full_load and motoring; add further points with extends.",
                             upload->field);
        files[kind] = upload;
    }
    return true;
}

/* A request for a data set, and what it has come to so far. */
typedef struct {
    const Upload *files[FILE_KINDS];
    TableUpload upload;
    const char *extends, *revises; /* at most one is an id */
    const char *base_id;           /* that one */
    Cached *base;
    json_t *labels, *changes; /* the second are the reader's options, as given */
    json_t *options;          /* those that the file is read with */
    GBytes *file;             /* NULL for a revision of what release 1.0.0 stored */
    const char *file_name;
    Dataset *dataset;
} Creation;

static void creation_clear(Creation *creation)
{
    dataset_free(creation->dataset);
    cached_release(creation->base);
    json_decref(creation->labels);
    json_decref(creation->changes);
    json_decref(creation->options);
    g_bytes_unref(creation->file);
    upload_clear(&creation->upload);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Creation, creation_clear)

/* Finds the data set that is extended or revised, and the file: the request's, or for a revision the stored.
 */
static bool find_sources(Request *request, Creation *creation)
{
    Fields *fields = &creation->upload.options;
    const Upload *body = creation->files[FILE_TABLE];
    creation->extends = fields_text(fields, "extends", NULL);
    creation->revises = fields_text(fields, "revises", NULL);
    if (creation->revises &&
        (creation->extends || creation->upload.file || json_object_get(fields->object, "points")))
        return fields_refuse(fields, "revises", "takes no table. To add rows, use extends instead.");
    if (request->fault.kind != FAULT_NONE || (!creation->revises && !upload_require(request, body)))
        return false;
    const char *id = creation->base_id = creation->revises ? creation->revises : creation->extends;
    creation->base = id ? resource_load(request, KIND_DATASET, id) : NULL;
    if (id && !creation->base)
        return false;
    if (!creation->revises) {
        creation->file = g_bytes_new_static(body->bytes->str, body->bytes->len);
        creation->file_name = body->filename;
        return true;
    }
    Fault fault = {0};
    creation->file = store_read(request->service->database, id, SLOT_FILE, &fault);
    creation->file_name = document_text(creation->base->document, "file_name");
    return creation->file || fault.kind == FAULT_NOT_FOUND ||
           fault_set(&request->fault, fault.kind, "%s", fault.detail);
}

/* Takes the reader's options out of the request's. For a revision, they change those of the stored file. */
static void take_reading_options(Creation *creation)
{
    TableUpload *upload = &creation->upload;
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    creation->changes = json_object();
    json_object_foreach_safe(upload->options.object, next, name, value)
    {
        if (read_is_option(name) && !json_is_null(value))
            json_object_set(creation->changes, name, value);
        if (read_is_option(name) && creation->revises && json_is_empty_text(value))
            json_object_del(upload->options.object, name);
    }
    creation->options = creation->revises
                            ? part_revised_options(dataset_part(creation->dataset, 0), creation->changes)
                            : json_copy(creation->changes);
    read_options_take(&upload->reading, &upload->options);
    upload->reading.measurements = true;
    upload->reading.inputs = creation->dataset->stated_inputs;
}

/* The options borrow their texts from `object`, and take the members col.NAME out of it. */
static void read_options_of(ReadOptions *options, json_t *object, Fault *fault)
{
    Fields fields = fields_of_query(object, fault);
    read_options_take(options, &fields);
}

static bool read_upload(Request *request, Creation *creation)
{
    TableUpload *upload = &creation->upload;
    g_autoptr(json_t) object =
        creation->base ? dataset_reading_options(creation->base->dataset) : json_object();
    g_auto(ReadOptions) earlier = {0};
    read_options_of(&earlier, object, &request->fault);
    upload->reading.earlier = creation->base ? &earlier : NULL;
    bool read = upload_read_table(request, upload);
    upload->reading.earlier = NULL;
    if (read)
        dataset_add_part(creation->dataset, g_steal_pointer(&upload->table), creation->options,
                         &upload->report);
    return read;
}

static bool read_again(Creation *creation, Report *report)
{
    g_autoptr(json_t) object = json_copy(creation->options);
    g_auto(ReadOptions) options = {.measurements = true, .inputs = creation->dataset->stated_inputs};
    read_options_of(&options, object, report->fault);
    size_t size = 0;
    const char *bytes = g_bytes_get_data(creation->file, &size);
    Table *table = read_file(bytes, size, &options, report);
    if (table)
        dataset_add_part(creation->dataset, table, creation->options, report);
    return table;
}

/* Where there is no one file to read again, only what the stored columns are can change. */
static bool restate(Creation *creation, Report *report)
{
    const GArray *stated = creation->upload.reading.stated;
    if (json_object_size(creation->changes) > (stated ? stated->len : 0))
        return fault_set(report->fault, FAULT_UNUSABLE,
                         "This data set %s, so a revision can only say anew what its columns are. To read a "
                         "file in another way, upload it again.",
                         creation->file ? "was joined from several files" : "was stored without its file");
    for (size_t i = 0; stated && i < stated->len; i++) {
        const StatedColumn *column = &g_array_index(stated, StatedColumn, i);
        if (!dataset_restate(creation->dataset, column->name, column->header, report))
            return false;
    }
    return true;
}

static bool take_measurements(Request *request, Creation *creation)
{
    if (!creation->revises)
        return read_upload(request, creation);
    if (json_object_size(creation->changes) == 0)
        return true;
    Report *report = &creation->upload.report;
    return creation->file && creation->dataset->parts->len == 1 ? read_again(creation, report)
                                                                : restate(creation, report);
}

static bool store(Request *request, Creation *creation)
{
    g_autoptr(json_t) document = dataset_document(creation->dataset, &creation->upload.report);
    json_object_set_new(document, "extends", json_text_or_null(creation->extends));
    json_object_set_new(document, "revises", json_text_or_null(creation->revises));
    if (creation->file)
        json_object_set_new(document, "file_name", json_text_or_null(creation->file_name));
    json_object_update(document, creation->labels);
    g_autoptr(GBytes) content = dataset_save(creation->dataset);
    g_clear_pointer(&creation->dataset, dataset_free);
    if (!content)
        return fault_no_memory(&request->fault);
    return resource_submit(request, &(Submission){.kind = KIND_DATASET,
                                                  .supersedes = creation->base_id,
                                                  .document = document,
                                                  .content = content,
                                                  .details = creation->file});
}

/* The name and the tags: as given, else as the earlier data set has them now, else the file's name. */
static bool choose_labels(Request *request, Creation *creation)
{
    json_t *labels = creation->labels = labels_read(&creation->upload.options);
    const char *id = creation->base_id;
    g_autoptr(json_t) earlier =
        id ? store_describe(request->service->database, KIND_DATASET, id, &request->fault) : NULL;
    static const char *const members[] = {"name", "tags"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (!json_object_get(labels, members[i]) && json_object_get(earlier, members[i]))
            json_object_set(labels, members[i], json_object_get(earlier, members[i]));
    if (!json_is_string(json_object_get(labels, "name")))
        json_object_set_new(labels, "name", json_text_or_null(creation->file_name));
    creation->dataset->name = g_strdup(document_text(labels, "name"));
    if (earlier)
        dataset_recall_reading(creation->dataset, earlier);
    return request->fault.kind == FAULT_NONE;
}

bool datasets_create(Request *request)
{
    g_auto(Creation) creation = {0};
    TableUpload *upload = &creation.upload;
    if (!sort_files(request, creation.files) || !upload_open(request, creation.files[FILE_TABLE], upload) ||
        !find_sources(request, &creation))
        return false;
    const Dataset *base = creation.base ? creation.base->dataset : NULL;
    creation.dataset = dataset_begin(&upload->options, base, creation.revises);
    dataset_take_choices(creation.dataset, &upload->options, base);
    if (!choose_labels(request, &creation))
        return false;
    take_reading_options(&creation);
    for (FileKind kind = FILE_FULL_LOAD; kind <= FILE_MOTORING; kind++)
        upload_add_curve(creation.dataset, kind == FILE_MOTORING, creation.files[kind], &upload->options,
                         upload->reading.decimal, &upload->report);
    if (!fields_finish(&upload->options))
        return false;
    if (!take_measurements(request, &creation) || !dataset_finish(creation.dataset, base, &upload->report))
        return upload_refuse(request, &upload->report);
    return store(request, &creation);
}

bool datasets_file(Request *request)
{
    g_autoptr(json_t) document = resource_document(request, KIND_DATASET);
    if (document && !json_object_get(document, "file_name"))
        return fault_set(&request->fault, FAULT_NOT_FOUND,
                         "This data set was stored without its file. Its points can be downloaded.");
    g_autoptr(GBytes) file = document ? resource_bytes(request, KIND_DATASET, SLOT_FILE) : NULL;
    if (!file)
        return false;
    const char *name = document_text(document, "file_name");
    const char *format = document_text(json_object_get(document, "dialect"), "format");
    const char *extension = !format || g_str_equal(format, "text") ? "txt" : format;
    /* The extension goes into a header as it is. */
    const char *dot = name ? strrchr(name, '.') : NULL;
    bool plain = dot && dot[1] && !dot[1 + strspn(dot + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS)];
    g_autofree char *stem =
        plain ? g_strndup(name, (size_t)(dot - name)) : g_strdup(name ? name : request->id);
    return reply_download(request, "application/octet-stream", stem, plain ? dot + 1 : extension,
                          g_string_new_len(g_bytes_get_data(file, NULL), (gssize)g_bytes_get_size(file)));
}

bool datasets_points(Request *request)
{
    g_autoptr(Cached) cached = resource_load(request, KIND_DATASET, request->id);
    if (!cached)
        return false;
    const Dataset *dataset = cached->dataset;
    size_t rows = dataset->table->rows;
    bool csv = format_is_csv(&request->query, false);
    size_t first = (size_t)fields_integer(&request->query, "cursor", 0, 0, (int64_t)rows);
    size_t limit =
        (size_t)fields_integer(&request->query, "limit", csv ? (int64_t)rows : PAGE_POINTS, 1, PAGE_POINTS);
    size_t sample = (size_t)fields_integer(&request->query, "sample", 0, 1, PAGE_POINTS);
    if (!fields_finish(&request->query))
        return false;

    if (!csv) {
        limit = MIN(limit, points_json_within(dataset->table, PAGE_BYTES));
        sample = MIN(sample, points_json_within(dataset->table, PAGE_BYTES));
    }
    size_t span = sample ? rows - first : MIN(limit, rows - first);
    size_t count = sample ? MIN(sample, span) : span;
    if (!memory_expect(count * dataset->table->columns->len * CELL_BYTES, &request->fault))
        return false;
    g_autoptr(Table) points = dataset_points(dataset, first, span, count);
    if (csv)
        return reply_points_csv(request, cached_name(cached) ? cached_name(cached) : request->id, points);
    GString *body = g_string_new("{\"points\":");
    points_append_json(body, points, 0, points->rows);
    if (first + span < rows)
        g_string_append_printf(body, ",\"next\":\"%zu\"}", first + span);
    else
        g_string_append(body, ",\"next\":null}");
    return reply_text(request, TYPE_JSON, body);
}

bool datasets_units(Request *request)
{
    return reply_json(
        request, 200,
        json_pack("{so so sn}", "items", quantities_json(), "suffixes", suffixes_json(), "next"));
}
