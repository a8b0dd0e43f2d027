#include "server/store/disk.h"

#include "server/system/log.h"
#include "server/system/sync.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    RESERVED_BYTES = 64 << 20, /* four segments of the write-ahead log */
    BALLAST_BYTES = 24 << 20,  /* a segment, and the small files of a start */
};

/* Infinite if the disk cannot say. */
static double free_bytes(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
}

void disk_adjust_ballast(const char *home, int home_fd)
{
    int ballast = openat(home_fd, "ballast", O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    double room = free_bytes(home);
    int error = 0;
    if (room < BALLAST_BYTES / 2.0)
        error = ftruncate(ballast, lseek(ballast, 0, SEEK_END) / 2) == 0 ? 0 : errno;
    else if (room > RESERVED_BYTES + 2 * BALLAST_BYTES)
        error = posix_fallocate(ballast, 0, BALLAST_BYTES);
    if (error != 0)
        log_error("Cannot resize %s/ballast: %s", home, g_strerror(error));
    close(ballast);
}

size_t disk_log_mib(const char *home)
{
    struct statvfs disk;
    size_t mib = statvfs(home, &disk) == 0 ? disk.f_blocks * disk.f_frsize >> 20 : SIZE_MAX;
    return CLAMP(mib / 16, 32, 1024);
}

/* What `bytes` more would take of the disk once the space of deleted data is used again. PostgreSQL seldom
 * gives that back to the file system. */
static double needed_after_vacuum(Database *database, double bytes, Fault *fault)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    LOCKED(&one_at_a_time);
    database_execute(database, "VACUUM chunks", NULL, fault);
    database_execute(database, "CHECKPOINT", NULL, fault);
    /* Pages and the index add about 4 % to the bytes; one segment of the log is in use. */
    g_autoptr(PGresult) spare =
        database_query(database,
                       "SELECT (pg_total_relation_size('chunks')"
                       "    - 1.05 * coalesce(sum(octet_length(bytes)), 0))::float8 - 2^20,"
                       "  (SELECT sum(size) FROM pg_ls_waldir())::float8 - 2^24 FROM chunks",
                       NULL, fault);
    if (!spare)
        return INFINITY;
    double in_table = fmax(bytes - fmax(sql_real(spare, 0, 0), 0), 0),
           in_log = fmax(bytes - sql_real(spare, 0, 1), 0);
    /* What does not grow the table may use half of the reserve, or deleting would not help a disk at its
     * edge. */
    return (sql_real(spare, 0, 0) > bytes ? RESERVED_BYTES / 2 : RESERVED_BYTES) + in_table + in_log;
}

bool disk_has_room(const Settings *settings, Database *database, size_t bytes, Fault *fault)
{
    /* The bytes go to the log and to the table. */
    double needed = RESERVED_BYTES + 2 * (double)bytes;
    if (settings->database_url || free_bytes(settings->data_dir) >= needed)
        return true;
    /* Vacuuming writes to the log too. */
    if (free_bytes(settings->data_dir) >= RESERVED_BYTES / 8.0)
        needed = needed_after_vacuum(database, (double)bytes, fault);
    double available = free_bytes(settings->data_dir);
    return available >= needed || fault_set(fault, FAULT_NO_SPACE,
                                            "The disk is full: storing this needs %.0f MiB free, and there "
                                            "are %.0f. Delete data sets or models, or make space in the data "
                                            "directory; nothing stored is lost.",
                                            ceil(needed / (1 << 20)), floor(available / (1 << 20)));
}
