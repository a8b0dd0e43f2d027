/* Uploading a data set, and reading its points. */
#include "formats/write/points.h"
#include "schema/dataset.h"
#include "server/api/handlers.h"
#include "server/api/resources.h"
#include "server/api/upload.h"
#include "server/store/cache.h"

enum { PAGE_POINTS = 10000 };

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
            return fault_set(
                &request->fault, FAULT_UNUSABLE,
                "The form has a file too many, in the field \"%.60s\". Send one table, and curves in the "
                "fields full_load and motoring; add further points with extends.",
                upload->field);
        files[kind] = upload;
    }
    return true;
}

/* A curve is a file of the form, a list of points, or a file's text in an option. */
static Table *read_curve(const Upload *file, json_t *option, char decimal, Report *report)
{
    ReadOptions options = {.measurements = true, .decimal_if_ambiguous = decimal};
    if (!file && !json_is_string(option))
        return read_points(option, &options, report);
    const char *bytes = file ? file->bytes->str : json_string_value(option);
    size_t size = file ? file->bytes->len : json_string_length(option);
    return read_file(bytes, size, &options, report);
}

static bool add_curve(Dataset *dataset, FileKind kind, const Upload *file, Fields *fields, char decimal,
                      Report *report)
{
    const char *name = curve_options[kind];
    json_t *option = fields_take(fields, name);
    if (file && option)
        return fields_refuse(fields, name, "is given twice. Give it once.");
    if (!file && !option)
        return true;
    Fault fault = {0};
    g_auto(Report) own = report_new(&fault);
    g_autoptr(Table) table = read_curve(file, option, decimal, &own);
    if (!table || !dataset_add_curve(dataset, table, kind == FILE_MOTORING, &own))
        return fields_refuse(fields, name, "is not a usable curve. %s", fault.detail);
    for (size_t i = 0; i < json_array_size(own.warnings); i++)
        report_warn(report, "In %s: %s", name, json_string_value(json_array_get(own.warnings, i)));
    return true;
}

/* Takes over the data set. */
static bool store(Request *request, Dataset *dataset, const char *base_id, const Report *report)
{
    g_autoptr(json_t) document = dataset_document(dataset, report);
    json_object_set_new(document, "extends", json_text_or_null(base_id));
    g_autoptr(GBytes) content = dataset_save(dataset);
    dataset_free(dataset);
    if (!content)
        return fault_no_memory(&request->fault);
    return resource_submit(
        request,
        &(Submission){.kind = KIND_DATASET, .supersedes = base_id, .document = document, .content = content});
}

bool datasets_create(Request *request)
{
    const Upload *files[FILE_KINDS] = {0};
    g_auto(TableUpload) upload = {0};
    if (!sort_files(request, files) || !upload_open(request, files[FILE_TABLE], &upload))
        return false;
    Fields *fields = &upload.options;
    const char *base_id = fields_text(fields, "extends", NULL);
    g_autoptr(Cached) cached =
        base_id ? cache_get(request->service->cache, KIND_DATASET, base_id, &request->fault) : NULL;
    const Dataset *base = cached ? cached->dataset : NULL;
    g_autoptr(Dataset) dataset = dataset_begin(fields, base);
    upload.reading.measurements = true;
    upload.reading.inputs = dataset->stated_inputs;
    for (FileKind kind = FILE_FULL_LOAD; kind <= FILE_MOTORING; kind++)
        add_curve(dataset, kind, files[kind], fields, upload.reading.decimal, &upload.report);
    if (!fields_finish(fields) || !upload_read_table(request, &upload))
        return false;

    if (!dataset->name && files[FILE_TABLE])
        dataset->name = g_strdup(files[FILE_TABLE]->filename);
    if (!dataset_finish(dataset, g_steal_pointer(&upload.table), base, &upload.report))
        return upload_refuse(request, &upload.report);
    return store(request, g_steal_pointer(&dataset), base_id, &upload.report);
}

bool datasets_points(Request *request)
{
    static const char *const formats[] = {"json", "csv", NULL};
    g_autoptr(Cached) cached = cache_get(request->service->cache, KIND_DATASET, request->id, &request->fault);
    if (!cached)
        return false;
    const Dataset *dataset = cached->dataset;
    size_t rows = dataset->table->rows;
    bool csv = fields_choice(&request->query, "format", formats, 0) == 1;
    size_t first = (size_t)fields_integer(&request->query, "cursor", 0, 0, (int64_t)rows);
    size_t limit =
        (size_t)fields_integer(&request->query, "limit", csv ? (int64_t)rows : PAGE_POINTS, 1, PAGE_POINTS);
    size_t sample = (size_t)fields_integer(&request->query, "sample", 0, 1, PAGE_POINTS);
    if (!fields_finish(&request->query))
        return false;

    size_t span = sample ? rows - first : MIN(limit, rows - first);
    g_autoptr(Table) points = dataset_points(dataset, first, span, sample ? MIN(sample, span) : span);
    if (csv)
        return reply_points_csv(request, dataset->name ? dataset->name : request->id, points);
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
    return reply_json(request, 200, json_pack("{so sn}", "items", report_units(), "next"));
}
