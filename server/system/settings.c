#include "server/system/settings.h"

#include "server/system/machine.h"

#include <glib.h>
#include <unistd.h>

typedef struct {
    const char *flag, *argument, *help;
    size_t offset;
    size_t min, max;     /* of a number; text has neither */
    const char *synonym; /* a further environment variable */
} Setting;

#define AT(member) .offset = offsetof(Settings, member)

static const Setting table[] = {
    {"listen", "HOST:PORT", "Address to serve on (127.0.0.1:8080); port 0 takes a free one", AT(listen)},
    {"data-dir", "DIR", "For the key and the private database (/var/lib/bsfcd, or ~/.local/share/bsfcd)",
     AT(data_dir)},
    {"database-url", "URL", "Use this PostgreSQL, not a private one", AT(database_url),
     .synonym = "DATABASE_URL"},
    {"postgres-bin", "DIR", "The private PostgreSQL's programs (Debian's)", AT(postgres_bin)},
    {"workers", "N", "Cores to train on (all); 0 serves without training", AT(workers), .max = MAX_WORKERS},
    {"tls-cert", "FILE", "Serve HTTPS with this PEM certificate chain", AT(tls_cert)},
    {"tls-key", "FILE", "The certificate's PEM key", AT(tls_key)},
    {"cors-origins", "LIST", "Web origins that may call the API, comma-separated (any)", AT(cors_origins)},
    {"memory-mib", "N", "Memory for requests, jobs and the cache together (5/8 of the machine's)",
     AT(memory_mib), 16, 1 << 25},
    {"cache-mib", "N", "Of that, for loaded models and data sets (a quarter, up to 512)", AT(cache_mib), 1,
     1 << 20},
    {"job-memory-mib", "N", "Of that, for running jobs (four fifths)", AT(job_memory_mib), 1, 1 << 24},
    {"max-queued-jobs", "N", "Unfinished jobs (1000)", AT(max_queued_jobs), 1, 100000},
    {"max-connections", "N", "Open connections (1000)", AT(max_connections), 1, 100000},
    {"client-timeout-s", "N", "Patience with an idle or stalled client (30)", AT(client_timeout_s), 1, 3600},
    {"max-request-s", "N", "Time that a request may compute for (120)", AT(max_request_s), 1, 86400},
    {"max-job-s", "N", "Time that a job's tasks may take in all (86400, a day)", AT(max_job_s), 1, 1 << 30},
};

static Settings defaults(MachineLimits machine)
{
    size_t cores = MIN((size_t)machine.cores, MAX_WORKERS);
    return (Settings){
        .listen = g_strdup("127.0.0.1:8080"),
        .data_dir = g_build_filename(geteuid() == 0 ? "/var/lib" : g_get_user_data_dir(), "bsfcd", NULL),
        .workers = cores,
        .cores = cores,
        .max_queued_jobs = 1000,
        .max_connections = 1000,
        .client_timeout_s = 30,
        .max_request_s = 120,
        .max_job_s = 86400,
    };
}

/* Fills in the sizes that were not given. Three eighths are left for the private PostgreSQL, the program, the
 * connections and what the allocator keeps. */
static void divide_memory(Settings *settings, size_t machine_mib)
{
    if (settings->memory_mib == 0)
        settings->memory_mib = MAX(machine_mib * 5 / 8, (settings->job_memory_mib * 5 + 3) / 4);
    size_t for_jobs = settings->memory_mib * 4 / 5;
    settings->job_memory_mib = settings->job_memory_mib ? MIN(settings->job_memory_mib, for_jobs) : for_jobs;
    if (settings->cache_mib == 0)
        settings->cache_mib = MIN(settings->memory_mib / 4, 512);
}

static bool is_text(const Setting *setting)
{
    return setting->max == 0;
}

static void *member_of(Settings *settings, const Setting *setting)
{
    return (char *)settings + setting->offset;
}

static const char *from_environment(const Setting *setting)
{
    g_autofree char *upper = g_ascii_strup(setting->flag, -1);
    g_autofree char *variable = g_strconcat("BSFCD_", g_strdelimit(upper, "-", '_'), NULL);
    const char *value = g_getenv(variable);
    return (value && *value) || !setting->synonym ? value : g_getenv(setting->synonym);
}

static bool assign(Settings *settings, const Setting *setting, const char *value, Fault *fault)
{
    if (!value || !*value)
        return true;
    if (is_text(setting)) {
        char **text = member_of(settings, setting);
        g_free(*text);
        *text = g_strdup(value);
        return true;
    }
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(value, 10, setting->min, setting->max, &number, NULL))
        return fault_set(fault, FAULT_UNUSABLE, "--%s must be a whole number from %zu to %zu.", setting->flag,
                         setting->min, setting->max);
    *(size_t *)member_of(settings, setting) = number;
    return true;
}

static bool parse_flags(Settings *settings, char **arguments, char **values, Fault *fault)
{
    gboolean show_version = FALSE, check_ready = FALSE;
    GOptionEntry entries[COUNT_OF(table) + 3] = {
        [COUNT_OF(table)] = {"check-ready", .arg_data = &check_ready,
                             .description = "Exit with 0 if the service at --listen is ready"},
        {"version", .arg_data = &show_version, .description = "Show the version"},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        entries[i] = (GOptionEntry){table[i].flag, .arg = G_OPTION_ARG_FILENAME, .arg_data = &values[i],
                                    .description = table[i].help, .arg_description = table[i].argument};

    g_autoptr(GOptionContext) parser = g_option_context_new(NULL);
    g_option_context_set_summary(parser, "Serves fuel-consumption maps from engine test-bench measurements.");
    g_option_context_set_description(parser,
                                     "Each flag is also a variable: --data-dir is BSFCD_DATA_DIR.\n"
                                     "The administrator's key is BSFCD_API_KEY, else the file api-key in the "
                                     "data directory.");
    g_option_context_add_main_entries(parser, entries, NULL);
    g_auto(GStrv) rest = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    /* A mistyped flag's value may be a password, so it is not repeated. */
    if (!g_option_context_parse_strv(parser, &rest, &error))
        return fault_set(fault, FAULT_UNUSABLE, "%.*s. See --help.", (int)strcspn(error->message, "="),
                         error->message);
    settings->show_version = show_version;
    settings->check_ready = check_ready;
    return !rest[1] || fault_set(fault, FAULT_UNUSABLE, "Only flags are taken. See --help.");
}

static bool resolve_address(Settings *settings, Fault *fault)
{
    g_autofree char *url = g_strconcat("tcp://", settings->listen, NULL);
    g_autofree char *host = NULL;
    int port = -1;
    if (!g_uri_split(url, G_URI_FLAGS_NONE, NULL, NULL, &host, &port, NULL, NULL, NULL, NULL) || port < 0)
        return fault_set(fault, FAULT_UNUSABLE, "--listen must be HOST:PORT, such as 127.0.0.1:8080.");
    g_autofree char *service = g_strdup_printf("%d", port);
    struct addrinfo hints = {.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
    int error = getaddrinfo(*host ? host : NULL, service, &hints, &settings->address);
    return error == 0 ||
           fault_set(fault, FAULT_UNUSABLE, "Cannot listen on %s: %s.", host, gai_strerror(error));
}

bool settings_read(Settings *settings, char **arguments, Fault *fault)
{
    MachineLimits machine = machine_limits();
    *settings = defaults(machine);
    char *values[COUNT_OF(table)] = {0};
    bool valid = parse_flags(settings, arguments, values, fault);
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        valid =
            valid && assign(settings, &table[i], values[i] ? values[i] : from_environment(&table[i]), fault);
        g_free(values[i]);
    }
    divide_memory(settings, (size_t)machine.bytes >> 20);
    if (!settings->tls_cert != !settings->tls_key)
        return fault_set(fault, FAULT_UNUSABLE, "--tls-cert and --tls-key go together.");
    return valid && resolve_address(settings, fault);
}

void settings_clear(Settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (is_text(&table[i]))
            g_free(*(char **)member_of(settings, &table[i]));
    g_clear_pointer(&settings->address, freeaddrinfo);
}
