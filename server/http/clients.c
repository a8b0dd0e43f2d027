#include "server/http/clients.h"

#include "base/clock.h"
#include "server/system/sync.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

enum {
    SLOWEST_BYTES_PER_SECOND = 16 << 10,
    REFUSED_SECONDS = 5, /* of silence from one that is only to be refused; a few lost packets take less */
    HALF_CLOSED_SECONDS = 2,
};

struct Clients {
    size_t limit;
    double patience;
    pthread_mutex_t lock; /* of `open`, whose sockets stay open while it is held */
    GQueue open;
};

struct Client {
    Clients *clients;
    int socket;
    char address[INET6_ADDRSTRLEN];
    bool surplus;
    _Atomic double deadline; /* infinite while a handler runs */
    _Atomic double work_deadline;
    atomic_bool overdue;
    double closed_at; /* when it was seen to have closed its side */
    Watch watch;
    GList link;
};

Clients *clients_new(size_t limit, double patience_seconds)
{
    Clients *clients = g_new(Clients, 1);
    *clients = (Clients){.limit = limit, .patience = patience_seconds, .lock = PTHREAD_MUTEX_INITIALIZER};
    return clients;
}

/* A client that has only closed its sending side looks like one that has left, and proxies pass on a hang-up
 * in just that way. So the work gets a moment more, which is enough for most. A reset leaves no doubt. */
static void check_work(Client *client, double now)
{
    struct pollfd socket = {.fd = client->socket, .events = POLLRDHUP};
    if (poll(&socket, 1, 0) > 0)
        client->closed_at = fmin(client->closed_at, now);
    if (now > client->work_deadline)
        client->overdue = true;
    if (client->overdue || socket.revents & POLLHUP || now > client->closed_at + HALF_CLOSED_SECONDS)
        client->watch.cancelled = true;
}

void clients_sweep(Clients *clients)
{
    double now = clock_seconds();
    LOCKED(&clients->lock);
    for (GList *link = clients->open.head; link; link = link->next) {
        Client *client = link->data;
        if (now > client->deadline)
            shutdown(client->socket, SHUT_RDWR);
        else if (isinf(client->deadline))
            check_work(client, now);
    }
}

void clients_cancel_all(Clients *clients)
{
    LOCKED(&clients->lock);
    for (GList *link = clients->open.head; link; link = link->next)
        ((Client *)link->data)->watch.cancelled = true;
}

Client *client_connect(Clients *clients, int socket, const struct sockaddr *address)
{
    Client *client = g_new(Client, 1);
    *client = (Client){.clients = clients,
                       .socket = socket,
                       .work_deadline = INFINITY,
                       .closed_at = INFINITY,
                       .link.data = client};
    socklen_t size =
        address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    getnameinfo(address, size, client->address, sizeof client->address, NULL, 0, NI_NUMERICHOST);
    /* The kernel notices best that a client has stopped reading its answer. */
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){(int)(1000 * clients->patience)}, sizeof(int));
    LOCKED(&clients->lock);
    client->surplus = clients->open.length >= clients->limit;
    client_await_request(client);
    g_queue_push_tail_link(&clients->open, &client->link);
    return client;
}

void client_disconnect(Client *client)
{
    LOCKED(&client->clients->lock);
    g_queue_unlink(&client->clients->open, &client->link);
    g_free(client);
}

const char *client_address(const Client *client)
{
    return client->address;
}

Watch *client_watch(Client *client)
{
    return &client->watch;
}

bool client_is_surplus(const Client *client)
{
    return client->surplus;
}

void client_await_request(Client *client)
{
    client->deadline = clock_seconds() + (client->surplus ? REFUSED_SECONDS : client->clients->patience);
}

void client_await_body(Client *client, double start, size_t received)
{
    double earned = start + (double)received / SLOWEST_BYTES_PER_SECOND;
    client->deadline = fmin(earned, clock_seconds()) + client->clients->patience;
}

void client_await_handler(Client *client)
{
    client->deadline = INFINITY;
}

void client_limit_work(Client *client, double seconds)
{
    client->work_deadline = clock_seconds() + seconds;
}

bool client_is_overdue(const Client *client)
{
    return client->overdue;
}

void client_await_reading(Client *client, size_t reply_size)
{
    client->deadline =
        clock_seconds() + client->clients->patience + (double)reply_size / SLOWEST_BYTES_PER_SECOND;
}

void client_linger(Client *client)
{
    char discarded[64 << 10];
    struct pollfd socket = {.fd = client->socket, .events = POLLIN};
    while (clock_seconds() < client->deadline && poll(&socket, 1, REFUSED_SECONDS * 1000) > 0 &&
           recv(client->socket, discarded, sizeof discarded, MSG_DONTWAIT) > 0)
        continue;
}
