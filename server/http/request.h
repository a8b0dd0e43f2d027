/* What a handler sees. By the time it runs, the key has been checked and the whole body has arrived.
 * It answers with one of the reply_ functions, or returns false with `fault` set. */
#pragma once

#include "base/context.h"
#include "schema/fields.h"
#include "schema/table.h"
#include "server/http/capacity.h"
#include "server/store/keys.h"
#include "server/system/embedded.h"

enum { REQUEST_ID_SIZE = 65 };

typedef struct {
    char *field;    /* the form's field; "" for a raw body */
    char *filename; /* or NULL */
    GString *bytes;
} Upload;

typedef struct {
    unsigned status;
    const char *content_type;
    GString *body;
    const char *static_body;
    size_t size;
    GPtrArray *headers; /* names and values in turn; NULL while there are none */
} Reply;

typedef struct Request {
    struct Service *service; /* what the handlers share */
    const struct Route *route;
    const char *method, *path;
    const char *id; /* what stood for {id} in the path */
    /* The query's parameters and a multipart form's short text fields. A route that takes any calls
     * `fields_finish` before it acts; for the others the router does. */
    Fields query;
    GPtrArray *uploads; /* of Upload: the raw body or the form's files; none if the body is empty */
    Context context;    /* for computing an answer on the pool's cores */
    Fault fault;
    json_t *fault_members; /* optional: further members of the error, which the transport frees */

    /* The transport's own. */
    struct MHD_Connection *connection;
    char trace_id[REQUEST_ID_SIZE];
    Caller caller;
    Retry retry;
    bool has_retry;
    Turn turn;
    unsigned refusal; /* the status of a fault that only HTTP knows, or 0 */
    Reply reply;
} Request;

typedef bool Handler(Request *request);

/* NULL if absent. */
const char *request_header(const Request *request, const char *name);
/* All lines of a header that is a list, joined by commas; "" if absent. */
char *request_header_list(const Request *request, const char *name);
bool request_accepts_gzip(const Request *request);
/* The body as a JSON object, which the caller owns. An empty body is an empty object. */
json_t *request_json(Request *request);
/* From `Prefer: wait=SECONDS`, capped; 0 without it. */
unsigned request_wait_seconds(const Request *request);
/* NULL if there is no Idempotency-Key or, with a fault, if it is invalid. The first call, which must come
 * before anything changes the query, fixes the fingerprint. */
const Retry *request_retry(Request *request);
/* A fault with a status that no FaultKind has. Returns false. */
bool request_refuse(Request *request, unsigned status, const char *reason);
/* Says how many seconds of one core the answer is estimated at. A long one waits for its turn among the
 * large, and one past the limit is refused, with `way_out` as the advice. */
bool request_afford(Request *request, double seconds, const char *way_out);

/* Each takes over its body and returns true. */
bool reply_json(Request *request, unsigned status, json_t *body);
bool reply_no_content(Request *request);
bool reply_text(Request *request, const char *content_type, GString *body);
/* With an ETag and, if the client accepts it, gzip. `stem` may be any user's text. JSON is shown inline. */
bool reply_download(Request *request, const char *content_type, const char *stem, const char *extension,
                    GString *body);
/* As {"<member>": [points]}. */
bool reply_points_json(Request *request, const char *member, const Table *table);
bool reply_points_csv(Request *request, const char *stem, const Table *table);
/* Without copying it, and with an ETag. */
bool reply_embedded(Request *request, const char *content_type, const Embedded *file);
/* Call before the reply. It replaces a standard header of that name. */
void reply_header(Request *request, const char *name, const char *value);

#define TYPE_JSON "application/json"
#define TYPE_CSV "text/csv; charset=utf-8"
#define TYPE_HTML "text/html; charset=utf-8"

/* For the transport. */
enum { STATUS_CLIENT_LEFT = 499 /* as nginx logs it */ };
bool request_read_query(Request *request);
/* Adds a form's text field to the query. */
bool request_add_field(Request *request, const char *name, const char *value, size_t size);
void reply_problem(Request *request);
void reply_clear(Reply *reply);
