#include "server/api/service.h"

#include "base/thread_pool.h"

enum { POOLED_CONNECTIONS = 8 };

static bool on_event(void *argument, Event event, const char *id)
{
    Service *service = argument;
    switch (event) {
    case EVENT_QUEUED:
        jobs_wake(service->jobs);
        break;
    case EVENT_ENDED:
        jobs_cancel(service->jobs, id);
        waiters_wake(&service->waiters, id);
        break;
    case EVENT_DELETED:
    case EVENT_RENAMED:
        cache_drop(service->cache, id);
        break;
    case EVENT_REVOKED:
        keyring_forget(service->keyring);
        break;
    case EVENT_DISCONNECTED:
        service->listening = false;
        break;
    case EVENT_UNREACHABLE:
        service->database_away = true;
        break;
    case EVENT_CONNECTED: /* any announcement may have been missed */
        service->database_away = false;
        keyring_forget(service->keyring);
        waiters_wake(&service->waiters, NULL);
        jobs_wake(service->jobs);
        service->listening = cache_revalidate(service->cache);
        return service->listening;
    }
    return true;
}

Service *service_start(const Settings *settings, const char *database_url, const char *admin_key,
                       const Route *routes, Fault *fault)
{
    Service *service = g_new0(Service, 1);
    Database *database = database_new(database_url, POOLED_CONNECTIONS, &service->database_away);
    if (!database_migrate(database, fault) || !store_index_labels(database, fault)) {
        database_free(database);
        g_free(service);
        return NULL;
    }
    *service = (Service){
        .settings = settings,
        .database = database,
        .cache = cache_new(database, settings->cache_mib << 20),
        .keyring = keyring_new(database, admin_key, &service->listening),
        .route_counts = route_counts_new(routes),
        .threads = thread_pool_new(settings->workers > 0 ? settings->workers : settings->cores),
    };
    memory_open_account(settings->memory_mib << 20, cache_shed, service->cache);
    if (settings->workers > 0)
        service->jobs = jobs_start((JobMeans){settings, database, service->cache, service->threads});
    service->listener = listener_start(database_url, on_event, service);
    return service;
}

void service_drain(Service *service)
{
    atomic_store(&service->draining, true);
    jobs_stop(service->jobs);
    service->waiters.closed = true;
    waiters_wake(&service->waiters, NULL);
}

void service_free(Service *service)
{
    listener_stop(service->listener);
    jobs_free(service->jobs);
    thread_pool_free(service->threads);
    g_free(service->route_counts);
    keyring_free(service->keyring);
    cache_free(service->cache);
    database_free(service->database);
    g_free(service);
}
