#include "server/http/server.h"

#include <netinet/in.h>
#include <openssl/ssl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SURPLUS_CONNECTIONS = 200, /* past the limit, to be told so */
    CONNECTION_BUFFER_BYTES = 64 << 10,
    STACK_BYTES = 1 << 20, /* the default of 8 MiB would soon use up a limited address space */
};

struct HttpServer {
    Transport transport;
    struct MHD_Daemon *daemon;
    char *url, *certificate, *private_key;
    Clients *clients;
};

static void on_connection(void *clients, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        g_clear_pointer(client, client_disconnect);
        return;
    }
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const struct sockaddr *address =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    *client = client_connect(clients, socket, address);
}

int http_listen(const Settings *settings, Fault *fault)
{
    const struct addrinfo *address = settings->address;
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, address->ai_addr, address->ai_addrlen) == 0)
        return listener;
    fault_set(fault, FAULT_INTERNAL, "Cannot listen on %s: %s. Choose another address with --listen.",
              settings->listen, g_strerror(errno));
    close(listener);
    return -1;
}

static char *url_of(int listener, bool secure)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    if (getsockname(listener, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    bool everywhere = g_str_equal(host, "0.0.0.0") || g_str_equal(host, "::");
    return g_uri_join(G_URI_FLAGS_NONE, secure ? "https" : "http", NULL, everywhere ? "localhost" : host,
                      (int)g_ascii_strtoll(port, NULL, 10), "", NULL, NULL);
}

static bool read_pem(const char *path, char **text, Fault *fault)
{
    g_autoptr(GError) error = NULL;
    return !path || g_file_get_contents(path, text, NULL, &error) ||
           fault_set(fault, FAULT_INTERNAL, "%s", error->message);
}

static GStrv split_origins(const char *list)
{
    if (!list || g_str_equal(list, "*"))
        return NULL;
    GStrv origins = g_strsplit(list, ",", -1);
    for (char **origin = origins; *origin; origin++)
        if (g_str_has_suffix(g_strstrip(*origin), "/"))
            *strrchr(*origin, '/') = '\0';
    return origins;
}

/* The usual soft limit of 1024 is less than the connections alone need. */
static void allow_all_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool start_daemon(HttpServer *server, int listener, Fault *fault)
{
    const Settings *settings = server->transport.application.settings;
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (server->certificate ? MHD_USE_TLS : 0);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)settings->max_connections + SURPLUS_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server->clients},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)exchange_end, &server->transport},
        {server->certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, server->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server->private_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL},
    };
    if (listen(listener, SOMAXCONN) == 0)
        server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, exchange_advance, &server->transport,
                                          MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return server->daemon ||
           fault_set(fault, FAULT_INTERNAL, "Cannot serve on %s.%s", settings->listen,
                     server->certificate ? " Are --tls-cert and --tls-key a matching pair in PEM?" : "");
}

HttpServer *http_start(const Application *application, int listener, Fault *fault)
{
    const Settings *settings = application->settings;
    allow_all_descriptors();
    HttpServer *server = g_new(HttpServer, 1);
    *server = (HttpServer){
        .url = url_of(listener, settings->tls_cert),
        .clients = clients_new(settings->max_connections, (double)settings->client_timeout_s),
        .transport = {.application = *application,
                      .origins = split_origins(settings->cors_origins),
                      .capacity = capacity_for(settings),
                      .instance = g_random_int()},
    };
    if (read_pem(settings->tls_cert, &server->certificate, fault) &&
        read_pem(settings->tls_key, &server->private_key, fault) && start_daemon(server, listener, fault))
        return server;
    http_stop(server);
    return NULL;
}

const char *http_url(const HttpServer *server)
{
    return server->url;
}

void http_tend(HttpServer *server)
{
    clients_sweep(server->clients);
}

void http_quiesce(HttpServer *server)
{
    server->transport.draining = true;
    /* Shut down, so that newcomers are refused at once; the daemon's thread may still hold it, so not closed.
     */
    shutdown(MHD_quiesce_daemon(server->daemon), SHUT_RDWR);
}

bool http_is_idle(const HttpServer *server)
{
    return server->transport.in_flight == 0;
}

void http_stop(HttpServer *server)
{
    clients_cancel_all(server->clients);
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
    g_free(server->clients);
    g_strfreev(server->transport.origins);
    g_free(server->url);
    g_free(server->certificate);
    g_free(server->private_key);
    g_free(server);
}

/* The certificate is not checked: it names the service's public address, and nothing secret is sent. */
static bool answers_ok(int connection, bool secure)
{
    SSL_CTX *tls = secure ? SSL_CTX_new(TLS_client_method()) : NULL;
    BIO *stream = BIO_push(tls ? BIO_new_ssl(tls, true) : NULL, BIO_new_socket(connection, BIO_NOCLOSE));
    char status_line[sizeof "HTTP/1.1 200"] = "";
    if (BIO_puts(stream, "GET /readyz HTTP/1.0\r\n\r\n") > 0)
        BIO_read(stream, status_line, sizeof status_line - 1);
    BIO_free_all(stream);
    SSL_CTX_free(tls);
    return g_str_has_suffix(status_line, " 200");
}

bool http_probe(const Settings *settings)
{
    const struct addrinfo *address = settings->address;
    struct timeval patience = {.tv_sec = 5};
    int connection = socket(address->ai_family, SOCK_STREAM, 0);
    bool ready = connection >= 0 &&
                 setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
                 connect(connection, address->ai_addr, address->ai_addrlen) == 0 &&
                 answers_ok(connection, settings->tls_cert);
    close(connection);
    return ready;
}
