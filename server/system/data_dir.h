/* The data directory: the administrator's key, and the private database. It is made when first needed, so
 * a replica that is given both a key and a database writes nothing to disk. */
#pragma once

#include "base/fault.h"

/* Keeps other instances out until the process ends. */
bool data_dir_lock(const char *data_dir, Fault *fault);
/* BSFCD_API_KEY; else the key in the directory, made at the first start, whose path `file` then gets. */
char *data_dir_admin_key(const char *data_dir, char **file, Fault *fault);
