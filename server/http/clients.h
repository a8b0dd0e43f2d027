/* Open connections and their deadlines. A time-out between bytes would let a client that trickles hold a
 * thread for ever, so each stage of a request has a deadline as a whole. */
#pragma once

#include "base/context.h"

#include <sys/socket.h>

typedef struct Clients Clients;
typedef struct Client Client;

/* Free them with g_free. */
Clients *clients_new(size_t limit, double patience_seconds);
/* Disconnects those whose deadline has passed, and cancels the work of those that have hung up or
 * used up their time. */
void clients_sweep(Clients *clients);
void clients_cancel_all(Clients *clients);

Client *client_connect(Clients *clients, int socket, const struct sockaddr *address);
void client_disconnect(Client *client);
const char *client_address(const Client *client);
Watch *client_watch(Client *client);
/* It came when the limit was reached: it gets one refusal. */
bool client_is_surplus(const Client *client);

void client_await_request(Client *client);
/* `received` bytes have come since `start`. */
void client_await_body(Client *client, double start, size_t received);
void client_await_handler(Client *client);
/* The work is cancelled after so many seconds from now, which may be infinite. */
void client_limit_work(Client *client, double seconds);
/* Whether it was. */
bool client_is_overdue(const Client *client);
void client_await_reading(Client *client, size_t reply_size);
/* Discards, for a while, a body that was refused unread. Closing on it would reset the connection, and
 * most clients, being still busy sending, would never see the refusal. */
void client_linger(Client *client);
