/* The queue. A worker holds a task by a lease on the database's clock, and a result commits only if the
 * task's attempt number is still the worker's: so every task has exactly one result, whoever crashes. */
#pragma once

#include "server/store/resources.h"

enum { LEASE_SECONDS = 8, MAX_TRIES = 3, QUICK_SECONDS = 2 };

/* What a task leaves. Its attempt frees these. */
typedef struct {
    json_t *members; /* merged into the resource's document */
    GBytes *content, *details;
    Model *model; /* in place of `content` */
} TaskResult;

/* What a replica has room for. */
typedef struct {
    double bytes, seconds;
    double all_bytes;    /* when idle; a job that needs more is claimed only to be failed */
    const char *running; /* its tasks, each as "ID:PART,"; it never takes one of them again */
    bool new_jobs_only;  /* nor other tasks of their jobs */
    bool last_tries;     /* tasks that have outlived all workers but one */
} Vacancy;

typedef struct {
    char id[ID_SIZE];
    Kind kind;
    size_t part;
    bool finishes; /* it is the job's last task */
    int64_t attempt, tries;
    double bytes;
    double job_seconds; /* that its job's ended tasks have taken */
    double started_at;
    char *order; /* JSON, which the caller frees */
} Lease;

/* Takes the next task, preferring jobs that the replica is not working on. Only quick jobs overtake one that
 * waits for memory. False if there is none. */
bool store_claim(Database *database, const Vacancy *vacancy, Lease *lease, Fault *fault);
/* Extends the lease. FAULT_CANCELLED if the task is gone or another worker has it. */
bool store_renew(Database *database, const Lease *lease, double progress, Fault *fault);
/* Hands the task back, and does not count the try. */
bool store_release(Database *database, const Lease *lease, Fault *fault);
/* Records the result, or with `error` the failure; a part has only content. */
bool store_complete(Database *database, const Lease *lease, const TaskResult *result, const char *error,
                    Fault *fault);
/* What a part returned. If the part failed, the fault is FAULT_UNUSABLE with its reason; any other fault
 * means that the result could not be read. */
GBytes *store_part_result(Database *database, const char *id, size_t part, Fault *fault);

typedef struct {
    size_t queued, running;
} JobCounts;

bool store_count_jobs(Database *database, JobCounts *counts, Fault *fault);
