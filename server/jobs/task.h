/* What a kind of job provides. A job is any number of parts, which run on any worker of any replica, and
 * then one task that finishes it. A task may run more than once after a crash; only one result is kept. */
#pragma once

#include "base/context.h"
#include "schema/fields.h"
#include "server/store/cache.h"
#include "server/store/tasks.h"

typedef struct {
    Database *database;
    Cache *cache;
    const char *id; /* the resource's */
    json_t *order;
    size_t part;
    Context context; /* its seed is 0: take the job's from the order */
} Task;

typedef struct {
    /* A fault here fails the part alone. */
    GBytes *(*run_part)(const Task *task, Fault *fault);
    /* A fault here fails the job. */
    bool (*finish)(const Task *task, TaskResult *result, Fault *fault);
} JobType;

extern const JobType training_job, benchmark_job;
