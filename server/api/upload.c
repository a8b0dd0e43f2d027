#include "server/api/upload.h"

#include "formats/read/json.h"

enum { WARNING_HEADER_BYTES = 2000 };
/* A text file of ordinary numbers is held as UTF-8, as cells and as columns. */
enum { READING_BYTES_PER_BYTE = 4 };

bool upload_refuse(Request *request, const Report *report)
{
    if (report->help && !request->fault_members)
        request->fault_members = json_incref(report->help);
    return false;
}

bool upload_refuse_table(Request *request, TableUpload *upload)
{
    const char *needed = request->fault.column;
    if (upload->file && *needed && !column_called(upload->table, needed)) {
        g_autofree char *option = g_strconcat(STATED_PREFIX, needed, NULL);
        report_suggest(&upload->report, option);
    }
    return upload_refuse(request, &upload->report);
}

static bool merge_body(json_t *body, json_t *options, Fault *fault)
{
    if (json_is_array(body))
        return json_object_set(options, "points", body) == 0;
    for (void *at = json_object_iter(body); at; at = json_object_iter_next(body, at)) {
        const char *name = json_object_iter_key(at);
        if (json_object_get(options, name))
            return fault_set(fault, FAULT_UNUSABLE,
                             "\"%.100s\" is both in the query and in the body. Give it once.", name);
        json_object_set(options, name, json_object_iter_value(at));
    }
    return true;
}

bool upload_open(Request *request, const Upload *body, TableUpload *upload)
{
    upload->report = report_new(&request->fault);
    json_t *options = request->query.object ? json_copy(request->query.object) : json_object();
    upload->options = fields_of_query(options, &request->fault);
    if (body && read_is_json(body->bytes->str, body->bytes->len)) {
        g_autoptr(json_t) json =
            read_json(body->bytes->str, body->bytes->len, &upload->points, &upload->report);
        if (!json || !merge_body(json, options, &request->fault))
            return false;
        fields_take(&upload->options, "points");
    } else {
        upload->file = body;
    }
    return true;
}

bool upload_require(Request *request, const Upload *body)
{
    return body ||
           fault_set(&request->fault, FAULT_UNREADABLE,
                     "The body holds no table. Send a file (curl --data-binary @FILE, or -F file=@FILE), or "
                     "JSON such as {\"points\": [{\"speed_rpm\": 2000, \"torque_nm\": 100}]}.");
}

bool upload_read_table(Request *request, TableUpload *upload)
{
    const Upload *file = upload->file;
    if (file && !memory_expect(file->bytes->len * READING_BYTES_PER_BYTE, &request->fault))
        return false;
    upload->table = file ? read_file(file->bytes->str, file->bytes->len, &upload->reading, &upload->report)
                         : read_point_sheet(&upload->points, &upload->reading, &upload->report);
    return upload->table || upload_refuse(request, &upload->report);
}

/* CSV has no place for warnings, so every answer has them in a header: a JSON array, in ASCII, of as many as
 * a proxy's buffer takes. */
static void send_warnings(Request *request, const json_t *warnings)
{
    g_autoptr(json_t) sent = json_copy((json_t *)warnings);
    char text[WARNING_HEADER_BYTES];
    for (; json_array_size(sent) > 0; json_array_remove(sent, json_array_size(sent) - 1)) {
        size_t length = json_dumpb(sent, text, sizeof text, JSON_ENSURE_ASCII);
        if (length < sizeof text) {
            text[length] = '\0';
            reply_header(request, "Table-Warnings", text);
            return;
        }
    }
}

bool upload_read(Request *request, TableUpload *upload)
{
    if (request->uploads->len > 1)
        return fault_set(&request->fault, FAULT_UNUSABLE, "The form has %u files. Send one.",
                         request->uploads->len);
    const Upload *body = request->uploads->len > 0 ? request->uploads->pdata[0] : NULL;
    if ((!upload->is_optional && !upload_require(request, body)) || !upload_open(request, body, upload))
        return false;
    read_options_take(&upload->reading, &upload->options);
    bool is_absent = upload->is_optional && !upload->file && !fields_take(&upload->options, "points");
    if (request->fault.kind != FAULT_NONE || (!is_absent && !upload_read_table(request, upload)))
        return false;
    send_warnings(request, upload->report.warnings);
    return true;
}

void upload_clear(TableUpload *upload)
{
    table_free(upload->table);
    point_sheet_clear(&upload->points);
    json_decref(upload->options.object);
    read_options_clear(&upload->reading);
    report_clear(&upload->report);
}

/* A curve is a file of the form, a list of points, or a file's text in an option. */
static Table *read_curve(const Upload *file, json_t *option, char decimal, Report *report)
{
    /* With inputs named, even none, the reader does not ask for a fuel column. */
    ReadOptions options = {.measurements = true, .inputs = (char *[]){NULL}, .decimal_if_ambiguous = decimal};
    if (!file && !json_is_string(option))
        return read_points(option, &options, report);
    const char *bytes = file ? file->bytes->str : json_string_value(option);
    size_t size = file ? file->bytes->len : json_string_length(option);
    return read_file(bytes, size, &options, report);
}

bool upload_add_curve(Dataset *dataset, bool motoring, const Upload *file, Fields *fields, char decimal,
                      Report *report)
{
    const char *name = motoring ? "motoring" : "full_load";
    json_t *option = fields_take(fields, name);
    if (file && option)
        return fields_refuse(fields, name, "is given twice. Give it once.");
    if (!file && !option)
        return true;
    if (json_is_empty_text(option))
        return dataset_add_curve(dataset, NULL, motoring, report);
    Fault fault = {0};
    g_auto(Report) own = report_new(&fault);
    g_autoptr(Table) table = read_curve(file, option, decimal, &own);
    if (!table || !dataset_add_curve(dataset, table, motoring, &own))
        return fields_refuse(fields, name, "is not a usable curve. %s", fault.detail);
    for (size_t i = 0; i < json_array_size(own.warnings); i++)
        report_warn(report, "In %s: %s", name, json_string_value(json_array_get(own.warnings, i)));
    return true;
}
