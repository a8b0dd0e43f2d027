/* Starts the parts in order, tends them until a signal comes, and stops them in reverse. */
#include "base/clock.h"
#include "server/api/handlers.h"
#include "server/http/server.h"
#include "server/store/database.h"
#include "server/store/private_postgres.h"
#include "server/system/blas.h"
#include "server/system/data_dir.h"
#include "server/system/log.h"
#include "server/system/machine.h"
#include "server/system/sync.h"

#include <malloc.h>
#include <semaphore.h>
#include <unistd.h>

enum {
    ADDRESSES_PER_BLAS_CALLER = 1 << 30, /* so that their buffers take an eighth of a limited address space */
    DATABASE_PATIENCE_SECONDS = 30,
    DRAIN_SECONDS = 20,
    TICKS_PER_SECOND = 10,
    TRIM_TICKS = 5 * TICKS_PER_SECOND
};

/* OpenBLAS starts threads before main does anything, so signals cannot be blocked and waited for. */
static sem_t stop_signals;

static void on_stop_signal(int number)
{
    (void)number;
    sem_post(&stop_signals);
}

static void handle_signals(void)
{
    sem_init(&stop_signals, 0, 0);
    struct sigaction stop = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

/* Some freed memory is kept for the next request, which spares it the page faults. Each arena keeps its own,
 * so there are no more of them than cores, and together they keep a sixteenth of the account. Fast bins cost
 * more in merging than they save. */
static void tune_allocator(const Settings *settings)
{
    size_t kept = MIN((settings->memory_mib << 20) / 16 / settings->cores, 64 << 20);
    mallopt(M_ARENA_MAX, (int)settings->cores);
    mallopt(M_MMAP_THRESHOLD, (int)(kept / 2));
    mallopt(M_TRIM_THRESHOLD, (int)kept);
    mallopt(M_TOP_PAD, (int)(kept / 16));
    mallopt(M_MXFAST, 0);
}

/* Sleeps for a tick. False if a signal asked the service to stop. */
static bool tick(void)
{
    struct timespec until = clock_timespec(clock_seconds() + 1.0 / TICKS_PER_SECOND);
    return sem_clockwait(&stop_signals, CLOCK_MONOTONIC, &until) != 0;
}

/* A server that was started together with the service may need a moment. */
static bool await_database(const char *url, Fault *fault)
{
    double deadline = clock_seconds() + DATABASE_PATIENCE_SECONDS;
    for (bool told = false;; told = true) {
        *fault = (Fault){0};
        g_autoptr(PGconn) connection = database_connect(url, fault);
        if (connection)
            return true;
        PGPing state = database_ping(url);
        if (state == PQPING_NO_ATTEMPT || clock_seconds() > deadline)
            return false;
        if (state == PQPING_OK)
            deadline = 0; /* it is up: one more failure means that it refuses us */
        else if (!told)
            log_info("Waiting for the database. %s", fault->detail);
        if (!tick())
            return false;
    }
}

/* The key is shown only to a person at a terminal; a container's terminal ends up in a log. */
static void announce(const char *url, const char *key, const char *key_file)
{
    if (isatty(STDOUT_FILENO) && !machine_is_container()) {
        g_autofree char *escaped = g_uri_escape_string(key, NULL, FALSE);
        g_autofree char *header = g_strconcat("Authorization: Bearer ", key, NULL);
        g_autofree char *quoted = g_shell_quote(header);
        printf("\nbsfcd is ready. Open\n\n    %s/#key=%s\n\nor try\n\n    curl -H %s %s/v1/methods\n\n", url,
               escaped, quoted, url);
        fflush(stdout);
    }
    log_info("Listening on %s; the administrator's key is in %s", url, key_file ? key_file : "BSFCD_API_KEY");
}

static void serve_until_signal(HttpServer *server, PrivatePostgres *postgres)
{
    for (unsigned ticks = 1; tick(); ticks++) {
        http_tend(server);
        if (postgres)
            private_postgres_tend(postgres);
        if (ticks % TRIM_TICKS == 0)
            malloc_trim(0); /* or the process would keep the peak of its largest request */
    }
}

static void drain(HttpServer *server, Service *service)
{
    log_info("Stopping");
    double deadline = clock_seconds() + DRAIN_SECONDS;
    http_quiesce(server);
    service_drain(service);
    while (!http_is_idle(server) && clock_seconds() < deadline && tick())
        http_tend(server);
}

static bool run(const Settings *settings, Fault *fault)
{
    g_autofree char *key_file = NULL;
    if (!settings->database_url && !data_dir_lock(settings->data_dir, fault))
        return false;
    g_autofree char *key = data_dir_admin_key(settings->data_dir, &key_file, fault);
    int listener = key ? http_listen(settings, fault) : -1;
    if (listener < 0)
        return false;
    PrivatePostgres *postgres = settings->database_url ? NULL : private_postgres_start(settings, fault);
    handle_signals(); /* until here, a signal may simply end the process */
    if (settings->database_url ? !await_database(settings->database_url, fault) : !postgres)
        return false;

    Service *service = service_start(
        settings, postgres ? private_postgres_url(postgres) : settings->database_url, key, routes, fault);
    HttpServer *server = service ? http_start(&(Application){settings, routes, service->route_counts,
                                                             service->keyring, service->threads, service},
                                              listener, fault)
                                 : NULL;
    if (server) {
        announce(http_url(server), key, key_file);
        serve_until_signal(server, postgres);
        drain(server, service);
        http_stop(server);
    } else if (service) {
        service_drain(service);
    }
    g_clear_pointer(&service, service_free);
    g_clear_pointer(&postgres, private_postgres_stop);
    return fault->kind == FAULT_NONE;
}

int main(int count, char **arguments)
{
    (void)count;
    /* Without TZ, each date in a ZIP archive has libc look for the local zone again, from any thread. */
    setenv("TZ", "UTC0", 1);
    tzset();
    Settings settings;
    Fault fault = {0};
    bool succeeded = settings_read(&settings, arguments, &fault);
    if (succeeded && settings.show_version) {
        puts("bsfcd " BSFCD_VERSION);
    } else if (succeeded && settings.check_ready) {
        succeeded = http_probe(&settings);
    } else if (succeeded) {
        tune_allocator(&settings);
        blas_set_up(isinf(machine_address_space())
                        ? 0
                        : MAX((size_t)machine_address_space() / ADDRESSES_PER_BLAS_CALLER, 1));
        succeeded = run(&settings, &fault);
    }
    if (fault.kind != FAULT_NONE)
        fprintf(stderr, "bsfcd: %s\n", fault.detail);
    settings_clear(&settings);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
