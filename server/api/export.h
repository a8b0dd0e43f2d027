/* Sends a map, or calibration tables, as a download. */
#pragma once

#include "formats/write/map.h"
#include "server/api/lookup.h"

/* Fills in where the map came from. The file is named `noun`-ID. */
bool export_reply(Request *request, const MapFormat *format, const char *noun, const Cached *model, Map *map);
