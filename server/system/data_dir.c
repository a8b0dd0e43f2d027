#include "server/system/data_dir.h"

#include "server/system/secrets.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/file.h>
#include <unistd.h>

enum { SHORTEST_KEY = 16 };

static bool make(const char *data_dir, Fault *fault)
{
    return g_mkdir_with_parents(data_dir, 0700) == 0 ||
           fault_set(fault, FAULT_INTERNAL,
                     "Cannot make the data directory %s: %s. Choose another with --data-dir.", data_dir,
                     g_strerror(errno));
}

bool data_dir_lock(const char *data_dir, Fault *fault)
{
    if (!make(data_dir, fault))
        return false;
    int directory = open(data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return fault_set(fault, FAULT_INTERNAL, "Cannot open %s: %s.", data_dir, g_strerror(errno));
    if (flock(directory, LOCK_EX | LOCK_NB) == 0)
        return true;
    close(directory);
    return fault_set(
        fault, FAULT_CONFLICT,
        "The data directory %s is in use by another bsfcd. Stop it, or choose another --data-dir.", data_dir);
}

static char *key_in_file(const char *path, Fault *fault)
{
    char fresh[KEY_SIZE];
    key_generate(fresh);
    g_autofree char *line = g_strconcat(fresh, "\n", NULL);
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    g_autoptr(GError) error = NULL;
    char *key = NULL;
    if ((access(path, F_OK) == 0 || g_file_set_contents_full(path, line, -1, flags, 0600, &error)) &&
        g_file_get_contents(path, &key, NULL, &error))
        return key;
    fault_set(fault, FAULT_INTERNAL, "%s", error->message);
    return NULL;
}

char *data_dir_admin_key(const char *data_dir, char **file, Fault *fault)
{
    const char *given = g_getenv("BSFCD_API_KEY");
    *file = given && *given ? NULL : g_build_filename(data_dir, "api-key", NULL);
    if (*file && !make(data_dir, fault))
        return NULL;
    g_autofree char *key = *file ? key_in_file(*file, fault) : g_strdup(given);
    if (key && strlen(g_strstrip(key)) >= SHORTEST_KEY)
        return g_steal_pointer(&key);
    fault_set(fault, FAULT_UNUSABLE, "The key in %s must have at least %d characters.",
              *file ? *file : "BSFCD_API_KEY", SHORTEST_KEY);
    return NULL;
}
