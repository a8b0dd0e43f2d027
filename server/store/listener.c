#include "server/store/listener.h"

#include "base/clock.h"
#include "server/store/database.h"
#include "server/system/log.h"
#include "server/system/sync.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { RECONNECT_MS = 100, PING_SECONDS = 1, PING_PATIENCE_SECONDS = 2 };

struct Listener {
    char *url;
    EventHandler *handler;
    void *argument;
    int stop; /* an eventfd */
    PGconn *connection;
    bool away; /* which is logged once */
    pthread_t thread;
};

/* Waits for input on the socket, if it is not -1. False when the listener is to stop. */
static bool await(const Listener *listener, int socket, int timeout_ms)
{
    struct pollfd watched[] = {{.fd = listener->stop, .events = POLLIN}, {.fd = socket, .events = POLLIN}};
    poll(watched, COUNT_OF(watched), timeout_ms);
    return watched[0].revents == 0;
}

static void dispatch(const Listener *listener, const char *payload)
{
    static const char *const words[] = {[EVENT_QUEUED] = "queued ",
                                        [EVENT_ENDED] = "ended ",
                                        [EVENT_DELETED] = "deleted ",
                                        [EVENT_RENAMED] = "renamed ",
                                        [EVENT_REVOKED] = "revoked "};
    for (size_t event = 0; event < COUNT_OF(words); event++)
        if (g_str_has_prefix(payload, words[event]))
            listener->handler(listener->argument, (Event)event, payload + strlen(words[event]));
}

static bool tell(const Listener *listener, Event event)
{
    return listener->handler(listener->argument, event, NULL);
}

/* Saying it again changes nothing, and shows that the server is not frozen. */
static bool subscribe(PGconn *connection, Fault *fault)
{
    Transaction statement = {.connection = connection, .patience_seconds = PING_PATIENCE_SECONDS};
    transaction_script(&statement, "LISTEN bsfcd");
    return statement.fault.kind == FAULT_NONE || fault_no_database(fault);
}

static void disconnect(Listener *listener)
{
    g_clear_pointer(&listener->connection, PQfinish);
    tell(listener, EVENT_DISCONNECTED);
}

static void try_to_connect(Listener *listener)
{
    Fault fault = {0};
    g_autoptr(PGconn) connection = database_connect(listener->url, &fault);
    if (connection && subscribe(connection, &fault)) {
        if (listener->away)
            log_info("The database is back");
        listener->away = false;
        listener->connection = g_steal_pointer(&connection);
        if (!tell(listener, EVENT_CONNECTED))
            disconnect(listener);
    } else if (!listener->away) {
        log_error("%s", fault.detail);
        listener->away = true;
        tell(listener, EVENT_UNREACHABLE);
    }
}

/* Returns when the connection fails or the listener is to stop. */
static void relay(Listener *listener)
{
    PGconn *connection = listener->connection;
    double ping_at = clock_seconds() + PING_SECONDS;
    for (bool valid = true; valid;) {
        for (PGnotify *notice; (notice = PQnotifies(connection)); PQfreemem(notice))
            dispatch(listener, notice->extra);
        if (clock_seconds() < ping_at) {
            valid = await(listener, PQsocket(connection), PING_SECONDS * 1000) && PQconsumeInput(connection);
        } else {
            valid = subscribe(connection, &(Fault){0});
            ping_at = clock_seconds() + PING_SECONDS;
        }
    }
    disconnect(listener);
}

static void *run(void *argument)
{
    Listener *listener = argument;
    for (;; try_to_connect(listener)) {
        if (listener->connection)
            relay(listener);
        if (!await(listener, -1, RECONNECT_MS))
            return NULL;
    }
}

Listener *listener_start(const char *url, EventHandler *handler, void *argument)
{
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){
        .url = g_strdup(url), .handler = handler, .argument = argument, .stop = eventfd(0, EFD_CLOEXEC)};
    try_to_connect(listener);
    listener->thread = thread_start(run, listener);
    return listener;
}

void listener_stop(Listener *listener)
{
    eventfd_write(listener->stop, 1);
    pthread_join(listener->thread, NULL);
    close(listener->stop);
    g_free(listener->url);
    g_free(listener);
}
