/* MAT level 5. MATLAB stores a matrix by columns, so the cells as they lie are a matrix with a row for each
 * x, which is how Simulink's 2-D lookup and ADVISOR take it. ALPHA takes the transpose. */
#include "formats/write/export.h"

#include <math.h>
#include <matio.h>
#include <pthread.h>

static const double RADPS_PER_RPM = G_PI / 30, HOURS_PER_SECOND = 1.0 / 3600;

typedef struct {
    mat_t *file;
    GHashTable *names; /* of the variables so far */
    bool failed;
} MatFile;

static matvar_t *numbers(const char *name, const double *values, size_t rows, size_t columns, double scale)
{
    g_autofree double *scaled = g_malloc_n(rows * columns, sizeof(double));
    for (size_t index = 0; index < rows * columns; index++)
        scaled[index] = values[index] * scale;
    return Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, (size_t[]){rows, columns}, scaled, 0);
}

static matvar_t *flags(const char *name, const double *values, size_t rows, size_t columns)
{
    g_autofree uint8_t *bytes = g_new(uint8_t, rows * columns);
    for (size_t index = 0; index < rows * columns; index++)
        bytes[index] = values[index] == 1;
    return Mat_VarCreate(name, MAT_C_UINT8, MAT_T_UINT8, 2, (size_t[]){rows, columns}, bytes, MAT_F_LOGICAL);
}

static void put(MatFile *mat, matvar_t *variable)
{
    mat->failed |= !variable || Mat_VarWrite(mat->file, variable, MAT_COMPRESSION_NONE) != 0;
    if (variable)
        g_hash_table_add(mat->names, g_strdup(variable->name));
    Mat_VarFree(variable);
}

/* The simulators' variables are written first. A name that is taken gains an underscore. */
static char *free_name(const MatFile *mat, const char *wanted)
{
    g_autofree char *identifier = export_identifier(wanted);
    GString *name = g_string_new(identifier);
    while (g_hash_table_contains(mat->names, name->str))
        g_string_append_c(name, '_');
    return g_string_free(name, FALSE);
}

static void put_axis(MatFile *mat, const Axis *axis)
{
    g_autofree char *name = free_name(mat, axis->input.name);
    put(mat, numbers(name, axis->values, 1, axis->count, 1));
}

/* From the last layer on, since a response comes before the flags that it may be named like. */
static void put_layers(MatFile *mat, const Map *map)
{
    size_t rows = map->grid->x.count, columns = map->grid->y.count;
    for (size_t index = map->layers->columns->len; index-- > 0;) {
        const Column *layer = table_column(map->layers, index);
        g_autofree char *name = free_name(mat, layer->name);
        put(mat, layer->type == COLUMN_FLAG ? flags(name, layer->values, rows, columns)
                                            : numbers(name, layer->values, rows, columns, 1));
        if (g_str_equal(name, "fuel_g_h"))
            put(mat, numbers("fuel_g_s", layer->values, rows, columns, HOURS_PER_SECOND));
    }
    put_axis(mat, &map->grid->x);
    if (grid_has_y(map->grid))
        put_axis(mat, &map->grid->y);
}

/* The highest measured load of the speed `x`, or of the nearest speed that has one. */
static double highest_measured(const Map *map, size_t x)
{
    const Grid *grid = map->grid;
    double highest = grid->y.values[grid->y.count - 1];
    size_t nearest = SIZE_MAX;
    for (size_t other = 0; other < grid->x.count; other++) {
        size_t distance = MAX(x, other) - MIN(x, other);
        for (size_t y = grid->y.count; distance < nearest && y-- > 0;) {
            if (map->valid[y * grid->x.count + other] != 0) {
                highest = grid->y.values[y];
                nearest = distance;
            }
        }
    }
    return highest;
}

static void put_simulator_names(MatFile *mat, const Map *map, const double *motoring_nm)
{
    const Engine *engine = &model_domain(map->model)->engine;
    const Axis *speed = &map->grid->x, *load = &map->grid->y;
    const double *fuel_g_h = table_numbers(map->layers, "fuel_g_h");
    double nm_per_load = engine_convert_load(engine, NAN, 1, load->input.kind, INPUT_TORQUE);
    g_autofree double *top_nm = g_new(double, speed->count),
                      *transposed = g_new(double, grid_cells(map->grid));
    for (size_t x = 0; x < speed->count; x++) {
        top_nm[x] = engine->full_load.count > 0 ? curve_torque_nm(&engine->full_load, speed->values[x])
                                                : highest_measured(map, x) * nm_per_load;
        for (size_t y = 0; y < load->count; y++)
            transposed[x * load->count + y] = fuel_g_h[y * speed->count + x];
    }
    if (load->input.kind != INPUT_TORQUE)
        put(mat, numbers("torque_nm", load->values, 1, load->count, nm_per_load));
    put(mat, numbers("motoring_torque_nm", motoring_nm, 1, speed->count, 1));

    put(mat, numbers("fc_map_spd", speed->values, 1, speed->count, RADPS_PER_RPM));
    put(mat, numbers("fc_map_trq", load->values, 1, load->count, nm_per_load));
    put(mat, numbers("fc_fuel_map", fuel_g_h, speed->count, load->count, HOURS_PER_SECOND));
    put(mat, numbers("fc_max_trq", top_nm, 1, speed->count, 1));

    matvar_t *alpha[] = {numbers("fuel_map_speed_radps", speed->values, 1, speed->count, RADPS_PER_RPM),
                         numbers("fuel_map_torque_Nm", load->values, 1, load->count, nm_per_load),
                         numbers("fuel_map_gps", transposed, load->count, speed->count, HOURS_PER_SECOND),
                         numbers("full_throttle_speed_radps", speed->values, 1, speed->count, RADPS_PER_RPM),
                         numbers("full_throttle_torque_Nm", top_nm, 1, speed->count, 1),
                         NULL};
    put(mat, Mat_VarCreate("engine", MAT_C_STRUCT, MAT_T_STRUCT, 2, (size_t[]){1, 1}, alpha, 0));
}

static void put_origin(MatFile *mat, const Map *map, bool for_simulators)
{
    g_autoptr(GPtrArray) lines = export_origin(map);
    if (for_simulators && model_domain(map->model)->engine.full_load.count == 0)
        g_ptr_array_add(lines,
                        g_strdup("There is no full-load curve: the highest measured torques stand in."));
    if (for_simulators && model_domain(map->model)->motoring_is_estimate)
        g_ptr_array_add(lines, g_strdup("No motoring curve was measured: the motoring torque is estimated."));
    g_autofree char *text = g_strjoinv("\n", (char **)lines->pdata);
    size_t size[] = {1, (size_t)g_utf8_strlen(text, -1)};
    put(mat, Mat_VarCreate("source", MAT_C_CHAR, MAT_T_UTF8, 2, size, text, 0));
}

static bool write_file(const char *path, const Map *map, const double *motoring_nm)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    MatFile mat = {.file = Mat_CreateVer(path, "MATLAB 5.0 MAT-file, made by bsfcd", MAT_FT_MAT5),
                   .names = names};
    if (!mat.file)
        return false;
    put_origin(&mat, map, motoring_nm);
    if (motoring_nm)
        put_simulator_names(&mat, map, motoring_nm);
    put_layers(&mat, map);
    return Mat_Close(mat.file) == 0 && !mat.failed;
}

bool map_write_mat(GString *out, const Map *map, Fault *fault)
{
    static pthread_mutex_t matio_lock = PTHREAD_MUTEX_INITIALIZER; /* the library is not thread-safe */
    /* A power axis is a different torque at each speed, which the simulators' tables cannot hold. */
    bool for_simulators = table_numbers(map->layers, "fuel_g_h") &&
                          grid_suits_simulators(map->grid, map->model) &&
                          map->grid->y.input.kind != INPUT_POWER;
    g_autofree double *motoring_nm = for_simulators ? export_motoring_nm(map, fault) : NULL;
    MemoryFile file;
    if ((for_simulators && !motoring_nm) || !memory_file_open(&file, fault))
        return false;
    pthread_mutex_lock(&matio_lock);
    bool complete = write_file(file.path, map, motoring_nm);
    pthread_mutex_unlock(&matio_lock);
    return memory_file_finish(&file, complete, out, fault);
}
