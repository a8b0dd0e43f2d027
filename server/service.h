/* The parts of a running service. Requests and jobs borrow them. */
#pragma once

#include <stdatomic.h>

#include "base/fault.h"

typedef struct {
    const struct Settings *settings;
    struct Database *database;
    struct Listener *listener;
    struct Cache *cache;
    struct Keyring *keyring;
    struct Waiters *waiters;
    struct Pool *pool;
    struct Jobs *jobs; /* NULL without workers */
    struct Telemetry *telemetry;
    atomic_bool database_away, draining;
} Service;

/* Migrates the database, then starts the workers. */
Service *service_start(const struct Settings *settings, const char *database_url, const char *admin_key,
                       Fault *fault);
/* Lets running tasks end or hands them back, then releases the requests that wait for jobs. */
void service_drain(Service *service);
void service_free(Service *service);
