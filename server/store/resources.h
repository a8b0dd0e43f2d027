/* Data sets, models and benchmarks in the database. */
#pragma once

#include "estimators/method.h"
#include "schema/fields.h"
#include "server/store/chunks.h"
#include "server/system/secrets.h"

/* The kinds of thing that users store. */
typedef enum { KIND_DATASET, KIND_MODEL, KIND_BENCHMARK } Kind;

/* A resource's stored bytes. A model's details are its residuals; a data set's are its uploaded file. */
typedef enum { SLOT_CONTENT, SLOT_DETAILS, SLOT_FILE = SLOT_DETAILS, SLOT_FIRST_PART } Slot;

typedef struct {
    const char *name; /* as stored */
    const char *noun; /* in a sentence */
    const char *id_prefix;
    const char *path;
} KindNames;

extern const KindNames kind_names[];

enum { MAX_USES = 2 };

/* All is borrowed. */
typedef struct {
    Kind kind;
    json_t *document; /* what GET shows, besides id, created_at, a job's state and a data set's revision */
    GBytes *content;  /* of a resource that is no job */
    GBytes *details;  /* optional, likewise */
    const char *supersedes;     /* of a data set: the id of the one that it revises or extends, or NULL */
    const char *uses[MAX_USES]; /* of a job: the ids of the data sets that it needs, or NULL */
    json_t *order;              /* of a job: what its tasks are given */
    size_t parts; /* of a job: how many tasks run, on any worker, before the one that finishes it */
    Cost cost;    /* of a job: the memory of its largest task, and the time of all */
} Submission;

/* What an Idempotency-Key comes to. */
typedef struct Retry {
    Hash key, fingerprint;
} Retry;

typedef struct {
    const Submission *submission;
    const Retry *retry; /* or NULL */
    size_t max_queued_jobs;
    char id[ID_SIZE]; /* set by `store_insert` */
    bool repeated;    /* set by `store_insert`: the retry's key made this resource earlier */
} Insertion;

/* Stores the resource and, if it is a job, queues it, in one transaction. */
bool store_insert(Database *database, Insertion *insertion, Fault *fault);

/* Whether an earlier request with this retry's key made a resource, whose id it then gives. */
bool store_find_retry(Database *database, const Retry *retry, char id[ID_SIZE], Fault *fault);

/* Replaces the document's name, its tags or both with those of `labels`. */
bool store_relabel(Database *database, Kind kind, const char *id, json_t *labels, Fault *fault);
/* Makes searchable what an earlier release stored. */
bool store_index_labels(Database *database, Fault *fault);

/* The resource as GET shows it. */
json_t *store_describe(Database *database, Kind kind, const char *id, Fault *fault);
/* The same, but FAULT_CONFLICT unless it is ready for use. */
json_t *store_describe_ready(Database *database, Kind kind, const char *id, Fault *fault);
bool document_is_unfinished(const json_t *document);
/* NULL unless that member is text. */
const char *document_text(const json_t *document, const char *member);

typedef struct {
    int64_t before; /* the cursor */
    size_t limit;
    const char *dataset; /* only those that use or supersede it; or NULL */
    const char *history; /* only this data set, and all that revisions join to it; or NULL */
    const char *text;    /* only those that have it in their name or a tag, in any case; or NULL */
    bool latest;         /* only those that nothing supersedes */
} Page;

/* {"items": […], "next": cursor}, newest first. */
json_t *store_list(Database *database, Kind kind, const Page *page, Fault *fault);

/* With `cascade`, whatever uses a data set goes with it; without, that is FAULT_CONFLICT. Either way `users`
 * gets an array of them, each with its id, kind, name and dataset. */
bool store_delete(Database *database, Kind kind, const char *id, bool cascade, json_t **users, Fault *fault);

/* A user's id as a value. Text that is no id matches nothing: it may not even be UTF-8. */
SqlValue id_value(const char *id);
/* JSON as the database holds it: exact, and in ASCII whatever the database's encoding. Use free(). */
char *store_json_text(const json_t *value);
