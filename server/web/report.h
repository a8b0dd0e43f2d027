/* Reports: one HTML file that holds its data and the page's drawing code, and can load nothing. */
#pragma once

#include "formats/write/map.h"
#include "server/http/request.h"
#include "server/store/cache.h"

/* Each replies with a download and borrows its arguments. The texts are what the JSON routes would send. A
 * model that came as a file has no `source`. */
bool report_map(Request *request, Database *database, const char *stem, const Cached *model,
                const Cached *source, const Map *map, const GString *map_json);
bool report_benchmark(Request *request, Database *database, const json_t *benchmark,
                      const Table *first_repeat);
