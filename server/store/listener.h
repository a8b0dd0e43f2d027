/* Hears what any replica changes, on a thread and a connection of its own. It reconnects by itself. */
#pragma once

#include <stdbool.h>

typedef enum {
    EVENT_QUEUED,
    EVENT_ENDED,
    EVENT_DELETED,
    EVENT_RENAMED,
    EVENT_REVOKED,
    EVENT_CONNECTED,
    EVENT_DISCONNECTED, /* announcements may be missed from now on */
    EVENT_UNREACHABLE,  /* and connecting again has failed */
} Event;

typedef struct Listener Listener;
/* If it fails on EVENT_CONNECTED, the listener connects again. */
typedef bool EventHandler(void *argument, Event event, const char *id);

/* Returns after the first attempt to connect, so that what is cached from then on is known to be current. */
Listener *listener_start(const char *url, EventHandler *handler, void *argument);
void listener_stop(Listener *listener);
