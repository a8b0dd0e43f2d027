/* The parts of a running service. Handlers borrow them. */
#pragma once

#include "server/http/metrics.h"
#include "server/jobs/jobs.h"
#include "server/jobs/waiters.h"
#include "server/store/keys.h"
#include "server/store/listener.h"

typedef struct Service {
    const Settings *settings;
    Database *database;
    Listener *listener;
    Cache *cache;
    Keyring *keyring;
    Waiters waiters;
    Threads *threads;
    RouteCounts *route_counts;
    Jobs *jobs;            /* NULL without workers */
    atomic_bool listening; /* what other replicas change reaches this one */
    atomic_bool database_away, draining;
} Service;

/* Migrates the database, then starts the workers. */
Service *service_start(const Settings *settings, const char *database_url, const char *admin_key,
                       const Route *routes, Fault *fault);
/* Lets running tasks end or hands them back, then releases the requests that wait for jobs. */
void service_drain(Service *service);
void service_free(Service *service);
