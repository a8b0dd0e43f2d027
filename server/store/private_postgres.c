#include "server/store/private_postgres.h"

#include "base/clock.h"
#include "server/store/disk.h"
#include "server/system/log.h"

#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEBIAN_BIN "/usr/lib/postgresql/%s/bin"

enum {
    HOME_FD = 3,           /* in PostgreSQL's processes */
    HANDOVER_SECONDS = 60, /* for an earlier instance's server to end */
    SHUTDOWN_SECONDS = 15,
    POLL_MICROSECONDS = 10000,
};

struct PrivatePostgres {
    char *home, *log_path, *bin, *url;
    /* The home as PostgreSQL names it: through an inherited descriptor, which needs no right to cross the
     * directories above, and keeps the socket's path within its limit. */
    char *home_inside;
    int home_fd;
    uid_t uid;
    gid_t gid;
    pid_t service, server;
    double started_at;
};

static bool fault_system(Fault *fault, const char *action, const char *path)
{
    return fault_set(fault, FAULT_INTERNAL, "Cannot %s %s: %s.", action, path, g_strerror(errno));
}

/* Between fork and exec. Changing the user clears the death signal, so that comes last. */
static void become_postgres(void *argument)
{
    const PrivatePostgres *postgres = argument;
    setsid();
    if (geteuid() == 0 &&
        (setgroups(0, NULL) != 0 || setgid(postgres->gid) != 0 || setuid(postgres->uid) != 0))
        _exit(EXIT_FAILURE);
    if (prctl(PR_SET_PDEATHSIG, SIGINT) != 0 || getppid() != postgres->service)
        _exit(EXIT_FAILURE);
}

/* `claim` is the descriptor from `claim_home`. Returns 0 on failure. */
static pid_t spawn(PrivatePostgres *postgres, int claim, const char *const *arguments, Fault *fault)
{
    static const char *const environment[] = {"PATH=/usr/bin:/bin", "LC_ALL=C", NULL};
    int log = openat(postgres->home_fd, "log", O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    GPid child = 0;
    g_autoptr(GError) error = NULL;
    if (log < 0)
        fault_system(fault, "write", postgres->log_path);
    else if (!g_spawn_async_with_pipes_and_fds("/", arguments, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                               become_postgres, postgres, -1, log, log, &claim,
                                               &(int){HOME_FD}, 1, &child, NULL, NULL, NULL, &error))
        fault_set(fault, FAULT_INTERNAL, "%s", error->message);
    close(log);
    return child;
}

static bool run(PrivatePostgres *postgres, int claim, const char *const *arguments, Fault *fault)
{
    pid_t child = spawn(postgres, claim, arguments, fault);
    int status = -1;
    if (child)
        waitpid(child, &status, 0);
    return status == 0 ||
           fault_set(fault, FAULT_INTERNAL, "%s failed; %s says why.", arguments[0], postgres->log_path);
}

/* Every process of a server inherits this lock, so getting it proves that none is left. PostgreSQL's own
 * lock files prove less: after a container's restart, the process id in them belongs to someone else. */
static int claim_home(const PrivatePostgres *postgres)
{
    int claim = openat(postgres->home_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (flock(claim, LOCK_EX | LOCK_NB) != 0) {
        close(claim);
        return -1;
    }
    unlinkat(claim, "data/postmaster.pid", 0);
    unlinkat(claim, ".s.PGSQL.5432.lock", 0);
    return claim;
}

static bool choose_user(PrivatePostgres *postgres, Fault *fault)
{
    const struct passwd *user = geteuid() == 0 ? getpwnam("postgres") : getpwuid(geteuid());
    if (!user)
        return fault_set(
            fault, FAULT_INTERNAL,
            "The private PostgreSQL needs an account in /etc/passwd: the service's own, or under root "
            "`postgres`. Install the postgresql package, or give --database-url.");
    postgres->uid = user->pw_uid;
    postgres->gid = user->pw_gid;
    return true;
}

/* Without /proc, the plain path must do. */
static char *path_through(int descriptor, const char *path)
{
    return access("/proc/self/fd", F_OK) == 0 ? g_strdup_printf("/proc/self/fd/%d", descriptor)
                                              : g_strdup(path);
}

static bool open_home(PrivatePostgres *postgres, Fault *fault)
{
    g_autofree char *data = g_build_filename(postgres->home, "data", NULL);
    struct stat status;
    if (stat(data, &status) == 0 && status.st_uid != postgres->uid)
        return fault_set(
            fault, FAULT_CONFLICT,
            "%s belongs to the user with id %u. Start bsfcd as that user, or choose another --data-dir.",
            data, status.st_uid);
    mkdir(postgres->home, 0700);
    postgres->home_fd = open(postgres->home, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (postgres->home_fd < 0 || fchmod(postgres->home_fd, 0700) != 0 ||
        (geteuid() == 0 && fchown(postgres->home_fd, postgres->uid, postgres->gid) != 0))
        return fault_system(fault, "set up", postgres->home);
    /* A volume's driver may have opened it to a group, and PostgreSQL would refuse that. */
    fchmodat(postgres->home_fd, "data", 0700, AT_SYMLINK_NOFOLLOW);
    postgres->home_inside = path_through(HOME_FD, postgres->home);
    g_autofree char *host = path_through(postgres->home_fd, postgres->home);
    g_autofree char *escaped = g_uri_escape_string(host, NULL, FALSE);
    postgres->url = g_strdup_printf("postgresql://bsfcd@%s:5432/postgres", escaped);
    return true;
}

/* Those of the cluster's own major version; for a new cluster, the newest. */
static bool find_programs(PrivatePostgres *postgres, Fault *fault)
{
    g_autofree char *version_file = g_build_filename(postgres->home, "data", "PG_VERSION", NULL);
    g_autofree char *version = NULL;
    g_file_get_contents(version_file, &version, NULL, NULL);
    g_autofree char *pattern =
        g_strdup_printf(DEBIAN_BIN "/postgres", version ? g_strstrip(version) : "[1-9][0-9]");
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0)
        postgres->bin = g_path_get_dirname(found.gl_pathv[found.gl_pathc - 1]);
    globfree(&found);
    return postgres->bin ||
           fault_set(fault, FAULT_INTERNAL,
                     "PostgreSQL is missing. Install postgresql%s%s, or give --postgres-bin%s.",
                     version ? "-" : "", version ? version : "",
                     version ? ": the data needs that version" : " or --database-url");
}

/* Made aside and renamed, so that an interrupted start leaves no half of a cluster. */
static bool make_cluster(PrivatePostgres *postgres, int claim, Fault *fault)
{
    if (faccessat(postgres->home_fd, "data", F_OK, 0) == 0)
        return true;
    g_autofree char *initdb = g_build_filename(postgres->bin, "initdb", NULL);
    g_autofree char *aside = g_build_filename(postgres->home_inside, "data.new", NULL);
    const char *const clear[] = {"/bin/rm", "-rf", aside, NULL};
    const char *const make[] = {initdb,
                                "--username=bsfcd",
                                "--encoding=UTF8",
                                "--locale=C",
                                "--auth=reject",
                                "--data-checksums",
                                aside,
                                NULL};
    if (!run(postgres, claim, clear, fault) || !run(postgres, claim, make, fault))
        return false;
    return (renameat(postgres->home_fd, "data.new", postgres->home_fd, "data") == 0 &&
            fsync(postgres->home_fd) == 0) ||
           fault_system(fault, "move the new cluster into", postgres->home);
}

/* Written only when it differs, so that the service still starts on a full disk. */
static bool provide_file(const PrivatePostgres *postgres, const char *name, const char *content, Fault *fault)
{
    g_autofree char *path = g_build_filename(postgres->home, name, NULL);
    g_autofree char *present = NULL;
    if (g_file_get_contents(path, &present, NULL, NULL) && g_str_equal(present, content))
        return true;
    return (g_file_set_contents(path, content, -1, NULL) && lchown(path, postgres->uid, (gid_t)-1) == 0) ||
           fault_system(fault, "write", path);
}

static bool admit_service_only(const PrivatePostgres *postgres, Fault *fault)
{
    g_autofree char *map = g_strdup_printf("service \"%s\" bsfcd\n", g_get_user_name());
    return provide_file(postgres, "hba.conf", "local all bsfcd peer map=service\n", fault) &&
           provide_file(postgres, "ident.conf", map, fault);
}

static bool launch(PrivatePostgres *postgres, int claim, Fault *fault)
{
    const char *home = postgres->home_inside;
    g_autofree char *program = g_build_filename(postgres->bin, "postgres", NULL);
    g_autofree char *data = g_strdup_printf("-D%s/data", home);
    g_autofree char *socket = g_strdup_printf("--unix_socket_directories=%s", home);
    g_autofree char *hba = g_strdup_printf("--hba_file=%s/hba.conf", home);
    g_autofree char *ident = g_strdup_printf("--ident_file=%s/ident.conf", home);
    g_autofree char *log_size = g_strdup_printf("--max_wal_size=%zuMB", disk_log_mib(postgres->home));
    const char *const arguments[] = {program,
                                     data,
                                     socket,
                                     hba,
                                     ident,
                                     "--listen_addresses=",
                                     "--port=5432",
                                     "--unix_socket_permissions=0700",
                                     "--log_checkpoints=off",
                                     "--wal_buffers=32MB",
                                     "--min_wal_size=32MB",
                                     log_size,
                                     NULL};
    disk_adjust_ballast(postgres->home, postgres->home_fd);
    postgres->started_at = clock_seconds();
    postgres->server = spawn(postgres, claim, arguments, fault);
    return postgres->server != 0;
}

static bool is_running(PrivatePostgres *postgres)
{
    if (postgres->server && waitpid(postgres->server, NULL, WNOHANG) != 0)
        postgres->server = 0;
    return postgres->server != 0;
}

static bool start_first(PrivatePostgres *postgres, Fault *fault)
{
    int claim = -1;
    for (double deadline = clock_seconds() + HANDOVER_SECONDS; (claim = claim_home(postgres)) < 0;
         g_usleep(POLL_MICROSECONDS))
        if (clock_seconds() > deadline)
            return fault_set(fault, FAULT_CONFLICT, "A PostgreSQL still runs in %s. Stop it first.",
                             postgres->home);
    bool launched = make_cluster(postgres, claim, fault) && admit_service_only(postgres, fault) &&
                    launch(postgres, claim, fault);
    close(claim);
    for (; launched && is_running(postgres); g_usleep(POLL_MICROSECONDS))
        if (database_ping(postgres->url) == PQPING_OK)
            return true;
    return fault_set(fault, FAULT_INTERNAL, "PostgreSQL did not start; %s says why.", postgres->log_path);
}

/* libpq would apply PGSERVICE, PGHOSTADDR and the like, which are meant for other servers. */
static void forget_client_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "PG"))
            g_unsetenv(*name);
}

PrivatePostgres *private_postgres_start(const Settings *settings, Fault *fault)
{
    forget_client_environment();
    g_autofree char *data_dir = g_canonicalize_filename(settings->data_dir, NULL);
    PrivatePostgres *postgres = g_new(PrivatePostgres, 1);
    *postgres = (PrivatePostgres){
        .home = g_build_filename(data_dir, "postgres", NULL),
        .log_path = g_build_filename(data_dir, "postgres", "log", NULL),
        .bin = settings->postgres_bin ? g_canonicalize_filename(settings->postgres_bin, NULL) : NULL,
        .home_fd = -1,
        .service = getpid(),
    };
    if (choose_user(postgres, fault) && open_home(postgres, fault) &&
        (postgres->bin || find_programs(postgres, fault)) && start_first(postgres, fault))
        return postgres;
    private_postgres_stop(postgres);
    return NULL;
}

const char *private_postgres_url(const PrivatePostgres *postgres)
{
    return postgres->url;
}

void private_postgres_tend(PrivatePostgres *postgres)
{
    if (is_running(postgres) || clock_seconds() < postgres->started_at + 1)
        return;
    int claim = claim_home(postgres);
    if (claim < 0)
        return;
    log_error("PostgreSQL has ended (%s may say why); starting it again", postgres->log_path);
    Fault fault = {0};
    if (!launch(postgres, claim, &fault))
        log_error("%s", fault.detail);
    close(claim);
}

void private_postgres_stop(PrivatePostgres *postgres)
{
    if (is_running(postgres))
        kill(postgres->server, SIGINT);
    for (double deadline = clock_seconds() + SHUTDOWN_SECONDS; is_running(postgres);
         g_usleep(POLL_MICROSECONDS))
        if (clock_seconds() > deadline)
            kill(postgres->server, SIGKILL); /* all that was committed is in its log */
    close(postgres->home_fd);
    g_free(postgres->home);
    g_free(postgres->home_inside);
    g_free(postgres->log_path);
    g_free(postgres->bin);
    g_free(postgres->url);
    g_free(postgres);
}
