/* Sends a map, or calibration tables, as a download. */
#pragma once

#include "formats/write/map.h"
#include "server/api/asking.h"

typedef struct {
    const char *extension, *content_type;
    MapWriter *write;
    bool names_dataset;
} Export;

extern const Export EXPORT_JSON, EXPORT_CSV, EXPORT_CSV_LONG, EXPORT_XLSX, EXPORT_MAT, EXPORT_VMAP,
    EXPORT_VFLD, EXPORT_DCM;

/* The parameter `label`: a C identifier, or NULL. */
const char *export_read_label(Fields *fields);
/* Adds what the map needs of the model and its data set. The file is named `noun`-ID. */
bool export_reply(Request *request, const Export *export, const char *noun, const Cached *model, Map *map);
