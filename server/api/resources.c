#include "server/api/resources.h"

#include "base/clock.h"
#include "formats/write/json.h"
#include "schema/labels.h"
#include "server/api/handlers.h"
#include "server/store/disk.h"

enum { DEFAULT_PAGE_ITEMS = 100, MAX_PAGE_ITEMS = 1000 };
/* Stored numbers take ten times the room in an answer, so more than this makes a large request. */
enum { SMALL_SLOT_BYTES = 1 << 20 };

/* The resource once its job has ended, or as it stands when the client's patience has. */
static json_t *await_document(Request *request, Kind kind, const char *id)
{
    unsigned seconds = request_wait_seconds(request);
    double deadline = clock_seconds() + seconds;
    unsigned mark = waiters_mark(&request->service->waiters, id);
    json_t *document = store_describe(request->service->database, kind, id, &request->fault);
    for (bool waiting = seconds > 0; waiting && document_is_unfinished(document);) {
        turn_leave(&request->turn, 0);
        waiting = waiters_sleep(&request->service->waiters, id, &mark, deadline, &request->context);
        Fault fault = {0};
        json_t *newer = store_describe(request->service->database, kind, id, &fault);
        if (fault.kind == FAULT_UNAVAILABLE)
            continue; /* the job is safe, and the client must still learn its id */
        json_decref(document);
        document = newer;
        request->fault = fault;
    }
    g_autofree char *applied = g_strdup_printf("wait=%u", seconds);
    if (seconds > 0)
        reply_header(request, "Preference-Applied", applied);
    if (document_is_unfinished(document))
        reply_header(request, "Retry-After", "1");
    return document;
}

bool resource_reply(Request *request, Kind kind, unsigned status, json_t *document)
{
    /* Release 1.0.0 kept the splits in the document. */
    if (kind != KIND_BENCHMARK || !json_object_get(document, "results") ||
        json_object_get(document, "splits"))
        return reply_json(request, status, document);
    g_autoptr(json_t) owned = document;
    const char *id = document_text(owned, "id");
    g_autoptr(GBytes) splits = store_read(request->service->database, id, SLOT_DETAILS, &request->fault);
    if (!splits)
        return false;
    GString *text = g_string_new(NULL);
    json_append(text, owned);
    json_key(g_string_truncate(text, text->len - strlen("}")), "splits");
    g_string_append_len(text, g_bytes_get_data(splits, NULL), (gssize)g_bytes_get_size(splits));
    reply_text(request, TYPE_JSON, g_string_append(text, "}\n"));
    request->reply.status = status;
    return true;
}

/* `queued` says that this request made it, as a job. */
static bool reply_created(Request *request, Kind kind, const char *id, bool queued)
{
    json_t *document = await_document(request, kind, id);
    if (!document)
        return false;
    g_autofree char *location = g_strdup_printf("%s/%s", kind_names[kind].path, id);
    reply_header(request, "Location", location);
    /* Without a wait, the status does not depend on how quick the job happened to be. */
    bool accepted = document_is_unfinished(document) || (queued && request_wait_seconds(request) == 0);
    if (accepted)
        reply_header(request, "Retry-After", "1");
    return resource_reply(request, kind, accepted ? 202 : 201, document);
}

bool resource_create_once(Request *request, Handler *create)
{
    const Retry *retry = request_retry(request);
    char id[ID_SIZE];
    if (retry && store_find_retry(request->service->database, retry, id, &request->fault))
        return reply_created(request, request->route->kind, id, false);
    return request->fault.kind == FAULT_NONE && create(request);
}

bool resource_submit(Request *request, const Submission *submission)
{
    const Settings *settings = request->service->settings;
    Insertion insertion = {.submission = submission,
                           .retry = request_retry(request),
                           .max_queued_jobs = settings->max_queued_jobs};
    Fault *fault = &request->fault;
    if (!budget_held(&request->turn.budget, fault) || fault->kind != FAULT_NONE ||
        !job_fits_memory(settings, submission->cost.bytes, fault) ||
        !disk_has_room(settings, request->service->database,
                       bytes_size(submission->content) + bytes_size(submission->details), fault) ||
        !store_insert(request->service->database, &insertion, fault))
        return false;
    turn_leave(&request->turn, 0); /* it is stored, so nothing may refuse the request now */
    return reply_created(request, submission->kind, insertion.id, submission->order && !insertion.repeated);
}

json_t *resource_document(Request *request, Kind kind)
{
    g_autoptr(json_t) document = await_document(request, kind, request->id);
    return document && turn_enter(&request->turn, request->route->lane, &request->fault)
               ? g_steal_pointer(&document)
               : NULL;
}

Cached *resource_load(Request *request, Kind kind, const char *id)
{
    return cache_get(request->service->cache, kind, id, &request->fault);
}

GBytes *resource_bytes(Request *request, Kind kind, Slot slot)
{
    Database *database = request->service->database;
    g_autoptr(json_t) document = store_describe_ready(database, kind, request->id, &request->fault);
    g_auto(ChunkReader) reader = {0};
    if (!document || !chunk_reader_open(&reader, database, request->id, slot, &request->fault))
        return NULL;
    /* It waits before it holds anything, so that the queue has room for all. */
    bool admitted =
        reader.stream.size <= SMALL_SLOT_BYTES || turn_enter(&request->turn, LANE_BULK, &request->fault);
    return admitted ? chunk_reader_bytes(&reader) : NULL;
}

Page page_read(Fields *query)
{
    return (Page){.limit = (size_t)fields_integer(query, "limit", DEFAULT_PAGE_ITEMS, 1, MAX_PAGE_ITEMS),
                  .before = fields_integer(query, "cursor", INT64_MAX, 0, INT64_MAX)};
}

bool format_is_csv(Fields *query, bool by_default)
{
    static const char *const formats[] = {"json", "csv", NULL};
    return fields_choice(query, "format", formats, by_default) == 1;
}

bool resources_list(Request *request)
{
    Kind kind = request->route->kind;
    Page page = page_read(&request->query);
    page.dataset = fields_text(&request->query, "dataset", NULL);
    page.text = fields_text(&request->query, "q", NULL);
    page.history = kind == KIND_DATASET ? fields_text(&request->query, "history", NULL) : NULL;
    page.latest = kind == KIND_DATASET && fields_flag(&request->query, "latest", false);
    if (!fields_finish(&request->query))
        return false;
    json_t *list = store_list(request->service->database, kind, &page, &request->fault);
    const json_t *items = json_object_get(list, "items");
    for (size_t i = 0; i < json_array_size(items); i++)
        json_object_del(json_array_get(items, i), "splits"); /* of release 1.0.0's benchmarks */
    return list && reply_json(request, 200, list);
}

bool resources_show(Request *request)
{
    json_t *document = resource_document(request, request->route->kind);
    return document && resource_reply(request, request->route->kind, 200, document);
}

bool resources_relabel(Request *request)
{
    g_autoptr(json_t) body = request_json(request);
    Fields fields = fields_of_json(body, &request->fault);
    g_autoptr(json_t) labels = labels_read(&fields);
    if (!fields_finish(&fields) || !store_relabel(request->service->database, request->route->kind,
                                                  request->id, labels, &request->fault))
        return false;
    /* The announcement reaches this replica too, but perhaps after the client's next request. */
    cache_drop(request->service->cache, request->id);
    return resources_show(request);
}

bool resources_delete(Request *request)
{
    Service *service = request->service;
    bool cascade = fields_flag(&request->query, "cascade", false);
    if (!fields_finish(&request->query))
        return false;
    g_autoptr(json_t) users = NULL;
    if (!store_delete(service->database, request->route->kind, request->id, cascade, &users,
                      &request->fault)) {
        if (request->fault.kind == FAULT_CONFLICT)
            request->fault_members = json_pack("{sO}", "used_by", users);
        return false;
    }
    cache_drop(service->cache, request->id);
    for (size_t i = 0; i < json_array_size(users); i++)
        cache_drop(service->cache, document_text(json_array_get(users, i), "id"));
    return reply_no_content(request);
}
