/* How the service is set up: by flags, else by the environment, else by default. */
#pragma once

#include "base/fault.h"

#include <netdb.h>

/* With the requests that compute, more would exceed the 128 callers that Debian's OpenBLAS has room for. */
enum { MAX_WORKERS = 32 };

typedef struct Settings {
    char *listen, *data_dir, *database_url, *postgres_bin, *tls_cert, *tls_key, *cors_origins;
    size_t workers, memory_mib, cache_mib, job_memory_mib, max_queued_jobs, max_connections;
    size_t client_timeout_s, max_request_s, max_job_s;
    size_t cores;             /* that the process may use */
    struct addrinfo *address; /* `listen`, resolved */
    bool show_version, check_ready;
} Settings;

/* Answers --help itself, and exits. Clear the settings whatever this returns. */
bool settings_read(Settings *settings, char **arguments, Fault *fault);
void settings_clear(Settings *settings);
