/* What the writers of maps share. */
#pragma once

#include "formats/write/map.h"

MapWriter map_write_json, map_write_csv, map_write_csv_long, map_write_xlsx, map_write_mat, map_write_dcm,
    map_write_vmap, map_write_vfld;
GridAdapter vmap_adapt_grid, vfld_adapt_grid;

/* The motoring torque at each speed of a grid that suits simulators. The caller must g_free() it. */
double *export_motoring_nm(const Map *map, Fault *fault);
/* Lines that say which model and data a map came from. Each is one line, whatever the names hold. */
GPtrArray *export_origin(const Map *map);
/* Adds lines that list the cells that are not valid. */
void export_list_invalid(GPtrArray *lines, const Map *map);
/* The corner of a matrix: what it holds, and what runs down and across it. */
char *export_corner(const Grid *grid, const Column *layer);
/* A name as C and MATLAB take it. Names that need more than ASCII are told apart by a checksum. */
char *export_identifier(const char *name);

/* A file in memory, for the libraries that can only write to a path. */
typedef struct {
    int descriptor;
    char path[32];
} MemoryFile;

bool memory_file_open(MemoryFile *file, Fault *fault);
/* Closes the file, and appends its bytes to `out` if they are `complete`. */
bool memory_file_finish(MemoryFile *file, bool complete, GString *out, Fault *fault);
