/* What the writers of maps share. */
#pragma once

#include "engine/answers/breakpoints.h"
#include "engine/answers/simulator.h"
#include "formats/write/map.h"

MapWriter map_write_json, map_write_csv, map_write_csv_long, map_write_xlsx, map_write_dcm, map_write_c,
    map_write_fmu, map_write_mat, map_write_advisor, map_write_alpha, map_write_vmap, map_write_vfld,
    map_write_fastsim;
GridAdapter simulator_adapt_grid, vmap_adapt_grid, vfld_adapt_grid, fastsim_adapt_grid;

/* A map as simulators take it: over torque, whatever form of the load its own grid has. */
typedef struct {
    Axis speed, torque;
    const double *fuel_g_h; /* [torque][speed] */
    Curve full_load, motoring;
    double *full_load_nm, *motoring_nm; /* [speed] */
} SimulatorMap;

bool export_check_simulator_grid(const Grid *grid, const Model *model, Fault *fault);
/* The map's grid must suit simulators. */
bool export_simulator_map(const Map *map, SimulatorMap *engine, Arena *arena, Fault *fault);
/* For formats that have no blank cells. */
bool export_check_filled(const Map *map, const Column *layer, Fault *fault);
/* A model of several fuels has none. */
bool export_check_heating_value(const Map *map, Fault *fault);
/* Refuses a label that cannot name a function of C. */
bool export_check_identifier(const char *label, Fault *fault);

/* Lines of comment, which end with NULL. Each is one line, whatever users' names hold. */
GPtrArray *export_lines(void);
PRINTF_LIKE(2) void export_add_line(GPtrArray *lines, const char *format, ...);
/* Which model and data a map came from, its slice and its errors. */
void export_add_origin(GPtrArray *lines, const Map *map);
/* Which of the torque limits were not measured. */
void export_add_estimates(GPtrArray *lines, const Map *map);
/* The cells that are not valid. */
void export_add_invalid(GPtrArray *lines, const Map *map);
/* Writes lines as `export_ascii` gives them, each after a prefix, and breaks the long ones. */
void export_append_comments(GString *out, const char *prefix, const GPtrArray *lines);
/* Printable ASCII that neither ends a comment of C nor begins one. */
char *export_ascii(const char *text);

/* The table's error, or null. */
json_t *export_error_json(const Map *map);
/* The corner of a matrix: what it holds, and what runs down and across it. */
char *export_corner(const Grid *grid, const Column *layer);
/* A dash stands for none. */
const char *export_unit(const char *unit);
/* A name as C and MATLAB take it. Names that need more than ASCII are told apart by a checksum. */
char *export_identifier(const char *name);
/* The same, with underscores added until it is not in a set of strings, which then owns it. */
const char *export_take_name(GHashTable *taken, const char *name);
