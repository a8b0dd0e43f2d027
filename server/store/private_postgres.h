/* The PostgreSQL that the service runs for itself when it is given no other.
 *
 * It lives in DATA_DIR/postgres, which no other user can enter, listens only on a socket there, admits only
 * the service's own user, inherits no secret and ends with the service. Under root it runs as `postgres`.
 * Call all of these from the main thread: the kernel ties a child's life to the thread that started it. */
#pragma once

#include "server/store/database.h"
#include "server/system/settings.h"

typedef struct PrivatePostgres PrivatePostgres;

/* Makes the cluster if there is none, and returns once the server answers. */
PrivatePostgres *private_postgres_start(const Settings *settings, Fault *fault);
const char *private_postgres_url(const PrivatePostgres *postgres);
/* Starts the server again if it has died. Call it often. */
void private_postgres_tend(PrivatePostgres *postgres);
void private_postgres_stop(PrivatePostgres *postgres);
