#pragma once

#include "server/system/settings.h"

/* Whether the service at the settings' address is ready: a health check for images that have no curl. */
bool probe_ready(const Settings *settings);
