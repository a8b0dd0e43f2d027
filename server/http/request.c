#include "server/http/request.h"

#include "formats/read/json.h"

#include <microhttpd.h>

enum { MAX_PARAMETERS = 256, LONGEST_WAIT_SECONDS = 60, LONGEST_IDEMPOTENCY_KEY = 255 };

/* Behind 200 such requests, the next one waits for three seconds on two cores. */
#define LONGEST_QUICK_SECONDS 0.03

const char *request_header(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

typedef struct {
    const char *name;
    GString *values;
} HeaderList;

static enum MHD_Result join_line(void *argument, enum MHD_ValueKind kind, const char *name, const char *value)
{
    (void)kind;
    HeaderList *list = argument;
    if (g_ascii_strcasecmp(name, list->name) == 0)
        g_string_append_printf(list->values, "%s%s", list->values->len > 0 ? "," : "", value);
    return MHD_YES;
}

char *request_header_list(const Request *request, const char *name)
{
    HeaderList list = {name, g_string_new(NULL)};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, join_line, &list);
    return g_string_free(list.values, FALSE);
}

json_t *request_json(Request *request)
{
    if (request->uploads->len == 0)
        return json_object();
    const Upload *body = g_ptr_array_index(request->uploads, 0);
    if (request->uploads->len > 1) {
        fault_set(&request->fault, FAULT_UNUSABLE, "This route takes one JSON object, not several files.");
        return NULL;
    }
    g_auto(Report) report = report_new(&request->fault);
    g_autoptr(json_t) value = read_json(body->bytes->str, body->bytes->len, NULL, &report);
    if (json_is_object(value))
        return g_steal_pointer(&value);
    fault_set(&request->fault, FAULT_UNUSABLE, "The body must be a JSON object, in braces.");
    return NULL;
}

unsigned request_wait_seconds(const Request *request)
{
    g_autofree char *header = request_header_list(request, "Prefer");
    g_auto(GStrv) preferences = g_strsplit(header, ",", -1);
    for (char **preference = preferences; *preference; preference++) {
        const char *text = g_strstrip(*preference);
        if (g_ascii_strncasecmp(text, "wait", strlen("wait")) == 0) {
            guint64 seconds = g_ascii_strtoull(text + strspn(text, "waitWAIT =\""), NULL, 10);
            return (unsigned)MIN(seconds, LONGEST_WAIT_SECONDS);
        }
    }
    return 0;
}

static Hash hash_text(Hash hash, const char *text)
{
    return hash_extend(hash, text, strlen(text));
}

const Retry *request_retry(Request *request)
{
    Retry *retry = &request->retry;
    if (request->has_retry)
        return retry;
    const char *key = request_header(request, "Idempotency-Key");
    if (!key || !*key)
        return NULL;
    if (strlen(key) > LONGEST_IDEMPOTENCY_KEY) {
        fault_set(&request->fault, FAULT_UNUSABLE, "An Idempotency-Key has at most %d bytes.",
                  LONGEST_IDEMPOTENCY_KEY);
        return NULL;
    }
    retry->key = hash_text(hash_text((Hash){0}, request->caller.id), key);

    g_autofree char *query = json_dumps(request->query.object, JSON_SORT_KEYS);
    retry->fingerprint = hash_text(hash_text((Hash){0}, request->path), query);
    for (guint i = 0; i < request->uploads->len; i++) {
        const Upload *upload = g_ptr_array_index(request->uploads, i);
        retry->fingerprint =
            hash_extend(hash_text(retry->fingerprint, upload->field), upload->bytes->str, upload->bytes->len);
    }
    request->has_retry = true;
    return retry;
}

/* Generated clients send the parameters that openapi.yaml declares as objects in the form
 * fixed[spark_deg]=20, and those that it declares as arrays once for each item. */
static const char *const object_parameters[] = {"inputs[", "fixed[", "columns["};
static const char *const array_parameters[] = {"x_values", "y_values", NULL};

static char *plain_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(object_parameters); i++) {
        size_t length = strlen(object_parameters[i]);
        if (g_str_has_prefix(name, object_parameters[i]) && g_str_has_suffix(name, "]"))
            return g_strndup(name + length, strlen(name) - length - 1);
    }
    return g_strdup(name);
}

static bool add_parameter(Request *request, const char *name, size_t name_size, const char *value,
                          size_t value_size, bool may_be_array)
{
    json_t *parameters = request->query.object;
    Fault *fault = &request->fault;
    if (!g_utf8_validate_len(name, name_size, NULL) || !g_utf8_validate_len(value, value_size, NULL))
        return fault_set(fault, FAULT_UNREADABLE,
                         "A parameter is not UTF-8 text. Percent-encode it as UTF-8.");
    g_autofree char *plain = plain_name(name);
    const char *earlier = json_string_value(json_object_get(parameters, plain));
    if (earlier && !(may_be_array && g_strv_contains(array_parameters, plain)))
        return fields_refuse(&request->query, plain, "is given twice.");
    if (json_object_size(parameters) == MAX_PARAMETERS)
        return fault_set(fault, FAULT_UNUSABLE, "There are more than %d parameters.", MAX_PARAMETERS);
    json_object_set_new_nocheck(parameters, plain,
                                earlier ? json_sprintf("%s,%.*s", earlier, (int)value_size, value)
                                        : json_stringn_nocheck(value, value_size));
    return true;
}

static enum MHD_Result add_argument(void *request, enum MHD_ValueKind kind, const char *name,
                                    size_t name_size, const char *value, size_t value_size)
{
    (void)kind;
    bool blank = name_size == 0 && value_size == 0; /* as in "?&a=1" */
    bool added = blank || add_parameter(request, name, name_size, value ? value : "", value_size, true);
    return added ? MHD_YES : MHD_NO;
}

bool request_read_query(Request *request)
{
    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, add_argument, request);
    return request->fault.kind == FAULT_NONE;
}

bool request_add_field(Request *request, const char *name, const char *value, size_t size)
{
    return add_parameter(request, name, strlen(name), value, size, false);
}

bool request_refuse(Request *request, unsigned status, const char *reason)
{
    if (request->fault.kind == FAULT_NONE)
        request->refusal = status;
    return fault_set(&request->fault, FAULT_UNUSABLE, "%s", reason);
}

bool request_afford(Request *request, double seconds, const char *way_out)
{
    double limit = request->turn.capacity->max_seconds;
    if (seconds > limit)
        return fault_set(
            &request->fault, FAULT_UNUSABLE,
            "This would take about %.0f s of one core, and the limit is %.0f s (--max-request-s). %s",
            ceil(seconds), limit, way_out);
    return seconds <= LONGEST_QUICK_SECONDS || turn_enter(&request->turn, LANE_BULK, &request->fault);
}

bool request_accepts_gzip(const Request *request)
{
    g_autofree char *header = request_header_list(request, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    const char *gzip = strcasestr(header, "gzip");
    if (!gzip)
        return false;
    const char *weight = gzip + strcspn(gzip, "=,");
    return *weight != '=' || g_ascii_strtod(weight + 1, NULL) > 0;
}
