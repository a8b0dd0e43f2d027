/* Keeps room on the private PostgreSQL's disk. It does not survive a full write-ahead log, and then nothing
 * could be deleted either. */
#pragma once

#include "server/store/database.h"
#include "server/system/settings.h"

/* Refuses to let `bytes` more be stored if that could fill the disk. True if the database is another. */
bool disk_has_room(const Settings *settings, Database *database, size_t bytes, Fault *fault);
/* PostgreSQL cannot start without writing. A file in its home holds room for that, and gives up half of it
 * for each start on a full disk. */
void disk_adjust_ballast(const char *home, int home_fd);
/* How large the log may grow. It keeps the space that it has once taken, so on a small disk it gets little.
 */
size_t disk_log_mib(const char *home);
