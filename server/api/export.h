/* Sends a map, or calibration tables, as a download. */
#pragma once

#include "formats/write/map.h"
#include "server/api/lookup.h"

/* Fills in where the map came from. `subject` is as for `map_file_stem`. */
bool export_reply(Request *request, const MapFormat *format, const char *subject, const Cached *model,
                  Map *map);
