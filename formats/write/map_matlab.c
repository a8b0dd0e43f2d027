/* MATLAB's files: the MAT file (level 5), and the parameter scripts of ADVISOR and ALPHA. One list of each
 * simulator's variables serves both.
 *
 * MATLAB stores a matrix by columns, so a map's cells as they lie are a matrix with a row for each x, which
 * is how Simulink's 2-D lookup and ADVISOR take it. ALPHA takes the transpose. */
#include "formats/write/export.h"
#include "formats/write/number.h"

#include <errno.h>
#include <math.h>
#include <matio.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static const double RADPS_PER_RPM = G_PI / 30, HOURS_PER_SECOND = 1.0 / 3600;

typedef struct {
    const char *name, *unit;
    const double *values; /* by columns, or by rows if `transposed` */
    size_t rows, columns;
    double scale;
    bool transposed;
} MatlabMatrix;

enum { ADVISOR_MATRICES = 6, ALPHA_MATRICES = 7 };

static double element(const MatlabMatrix *matrix, size_t row, size_t column)
{
    return matrix->scale *
           matrix->values[matrix->transposed ? row * matrix->columns + column : column * matrix->rows + row];
}

static MatlabMatrix row_vector(const char *name, const char *unit, const double *values, size_t count,
                               double scale)
{
    return (MatlabMatrix){name, unit, values, 1, count, scale, false};
}

static MatlabMatrix column_vector(const char *name, const char *unit, const double *values, size_t count,
                                  double scale)
{
    return (MatlabMatrix){name, unit, values, count, 1, scale, false};
}

/* ADVISOR divides by the torques, and allows only the first to be zero. */
static void list_advisor(MatlabMatrix list[ADVISOR_MATRICES], const SimulatorMap *engine, const Engine *facts)
{
    size_t speeds = engine->speed.count, first = 0;
    while (first < engine->torque.count && engine->torque.values[first] < 0)
        first++;
    size_t torques = engine->torque.count - first;
    const double *fuel = engine->fuel_g_h + first * speeds;
    list[0] = row_vector("fc_map_spd", "rad/s", engine->speed.values, speeds, RADPS_PER_RPM);
    list[1] = row_vector("fc_map_trq", "Nm", engine->torque.values + first, torques, 1);
    list[2] = (MatlabMatrix){
        "fc_fuel_map", "g/s, a row for each speed", fuel, speeds, torques, HOURS_PER_SECOND, false};
    list[3] = row_vector("fc_max_trq", "Nm at full load", engine->full_load_nm, speeds, 1);
    list[4] = row_vector("fc_ct_trq", "Nm under motoring", engine->motoring_nm, speeds, 1);
    list[5] = row_vector("fc_fuel_lhv", "J/g", &facts->fuel_lhv_mj_kg, 1, 1000);
}

static void list_alpha(MatlabMatrix list[ALPHA_MATRICES], const SimulatorMap *engine)
{
    size_t speeds = engine->speed.count, torques = engine->torque.count;
    const double *speed = engine->speed.values, *fuel = engine->fuel_g_h;
    list[0] = column_vector("fuel_map_speed_radps", "rad/s", speed, speeds, RADPS_PER_RPM);
    list[1] = column_vector("fuel_map_torque_Nm", "Nm", engine->torque.values, torques, 1);
    list[2] = (MatlabMatrix){
        "fuel_map_gps", "g/s, a row for each torque", fuel, torques, speeds, HOURS_PER_SECOND, true};
    list[3] = column_vector("full_throttle_speed_radps", "rad/s", speed, speeds, RADPS_PER_RPM);
    list[4] = column_vector("full_throttle_torque_Nm", "Nm", engine->full_load_nm, speeds, 1);
    list[5] = column_vector("closed_throttle_speed_radps", "rad/s", speed, speeds, RADPS_PER_RPM);
    list[6] = column_vector("closed_throttle_torque_Nm", "Nm", engine->motoring_nm, speeds, 1);
}

/* The scripts */

/* What ADVISOR's block diagram reads besides the map. */
static const char ADVISOR_REST[] =
    "\n% Derived from the map. Without load, ADVISOR's BSFC is four times that of the next torque.\n"
    "fc_max_pwr = max(fc_map_spd .* fc_max_trq) / 1000; % kW\n"
    "fc_fuel_map_gpkWh = 3.6e6 * fc_fuel_map ./ (fc_map_spd' * fc_map_trq);\n"
    "if fc_map_trq(1) == 0, fc_fuel_map_gpkWh(:, 1) = 4 * fc_fuel_map_gpkWh(:, 2); end\n"
    "\n% There are no maps of emissions, nor of the cold engine.\n"
    "fc_version = 2003; fc_proprietary = 0; fc_validation = 0; fc_emis = 0; fc_cold = 0; fc_cold_tmp = 20;\n"
    "[fc_hc_map, fc_co_map, fc_nox_map, fc_pm_map, fc_o2_map, ...\n"
    " fc_fuel_map_cold, fc_hc_map_cold, fc_co_map_cold, fc_nox_map_cold, fc_pm_map_cold, ...\n"
    " fc_fuel_map_c2h, fc_hc_map_c2h, fc_co_map_c2h, fc_nox_map_c2h, fc_pm_map_c2h] = "
    "deal(0 * fc_fuel_map);\n"
    "fc_spd_scale = 1; fc_trq_scale = 1; fc_pwr_scale = 1; fc_eff_scale = 1;\n"
    "\n% NOT MEASURED: all below is typical of a car's petrol engine. Put in what you know of yours.\n"
    "fc_fuel_type = 'Gasoline';\n"
    "if isnan(fc_fuel_den), fc_fuel_den = 749; end\n"
    "if isnan(fc_disp), fc_disp = max(fc_max_trq) / 90; end\n"
    "fc_inertia = 0.1; % kg m^2\n"
    "fc_base_mass = 1.8 * fc_max_pwr; fc_acc_mass = 0.8 * fc_max_pwr; fc_fuel_mass = 0.6 * fc_max_pwr; % kg\n"
    "fc_mass = fc_base_mass + fc_acc_mass + fc_fuel_mass;\n"
    "fc_mass_scale_coef = [1 0 1 0];\n"
    "fc_mass_scale_fun = @(c, speed, torque, base, accessories, fuel) ...\n"
    "    (c(1) * torque + c(2)) * (c(3) * speed + c(4)) * (base + accessories) + fuel;\n"
    "fc_tstat = 96; % thermostat, degC\n"
    "fc_cp = 500; fc_h_cp = 500; % J/(kg K)\n"
    "fc_ext_sarea = 0.3 * (fc_max_pwr / 100)^0.67; fc_hood_sarea = 1.5; % m^2\n"
    "fc_emisv = 0.8; fc_hood_emisv = 0.9; fc_h_air_flow = 0; fc_cl2h_eff = 0.7;\n"
    "fc_c2i_th_cond = 500; fc_i2x_th_cond = 500; fc_h2x_th_cond = 10; % W/K\n"
    "fc_ex_pwr_frac = [0.4 0.3]; % of the waste heat, at the lowest and the highest speed\n"
    "fc_exflow_map = 15.5 * fc_fuel_map; % g/s\n"
    "fc_extmp_map = 20 + diag(interp1(fc_map_spd([1 end]), fc_ex_pwr_frac, fc_map_spd)) * ...\n"
    "    (fc_fuel_lhv * fc_fuel_map - fc_map_spd' * fc_map_trq) ./ (1.089 * fc_exflow_map + eps); % degC\n";

static void assignment_append(GString *out, const char *owner, const MatlabMatrix *matrix)
{
    g_string_append_printf(out, "\n%% %s\n%s%s = [", matrix->unit, owner, matrix->name);
    for (size_t row = 0; row < matrix->rows; row++) {
        g_string_append(out, row == 0 ? "" : matrix->columns == 1 ? "; " : ";\n    ");
        for (size_t column = 0; column < matrix->columns; column++) {
            double value = element(matrix, row, column);
            g_string_append(out, column > 0 ? " " : "");
            if (isfinite(value))
                number_append(out, value);
            else
                g_string_append(out, "NaN");
        }
    }
    g_string_append(out, "];\n");
}

static bool script_begin(GString *out, const Map *map, const char *title, SimulatorMap *engine, Arena *arena,
                         Fault *fault)
{
    if (!export_simulator_map(map, engine, arena, fault))
        return false;
    g_autoptr(GPtrArray) lines = export_lines();
    export_add_line(lines, "%s", title);
    export_add_origin(lines, map);
    export_add_estimates(lines, map);
    double idle_rpm = operating_range(model_domain(map->model)).idle_rpm;
    if (engine->speed.values[0] < idle_rpm)
        export_add_line(lines,
                        "Speeds below %g r/min were not measured and serve idling and starts: keep the "
                        "simulator from running there under load.",
                        idle_rpm);
    export_add_invalid(lines, map);
    export_append_comments(out, "% ", lines);
    return true;
}

static void name_append(GString *out, const char *variable, const Map *map)
{
    g_autofree char *name = export_ascii(map->name ? map->name : map->model_id);
    g_string_append_printf(out, "%s = '%s';\n", variable, g_strdelimit(name, "'", ' '));
}

bool map_write_advisor(GString *out, const Map *map, Fault *fault)
{
    SCRATCH(scratch);
    SimulatorMap engine;
    if (!export_check_heating_value(map, fault) ||
        !script_begin(out, map, "ADVISOR data file of a fuel converter", &engine, &scratch, fault))
        return false;
    const Engine *facts = &model_domain(map->model)->engine;
    MatlabMatrix list[ADVISOR_MATRICES + 2] = {
        [ADVISOR_MATRICES] = {"fc_disp", "L", &facts->displacement_l, 1, 1, .scale = 1},
        {"fc_fuel_den", "g/L", &facts->fuel_density_kg_l, 1, 1, .scale = 1000},
    };
    list_advisor(list, &engine, facts);
    if (engine.speed.count < 2 || list[1].columns < 2)
        return fault_set(fault, FAULT_UNUSABLE,
                         "ADVISOR needs at least two speeds, and two torques of zero or more.");
    name_append(g_string_append_c(out, '\n'), "fc_description", map);
    for (size_t i = 0; i < COUNT_OF(list); i++)
        assignment_append(out, "", &list[i]);
    g_string_append(out, ADVISOR_REST);
    return true;
}

bool map_write_alpha(GString *out, const Map *map, Fault *fault)
{
    SCRATCH(scratch);
    SimulatorMap engine;
    if (!script_begin(out, map, "ALPHA engine definition", &engine, &scratch, fault))
        return false;
    const Engine *facts = &model_domain(map->model)->engine;
    name_append(g_string_append(out, "\nengine = class_REVS_engine();\n"), "engine.name", map);
    MatlabMatrix list[ALPHA_MATRICES + 3] = {
        [ALPHA_MATRICES] = {"displacement_L", "L", &facts->displacement_l, 1, 1, .scale = 1},
        {"fuel.energy_density_MJpkg", "MJ/kg", &facts->fuel_lhv_mj_kg, 1, 1, .scale = 1},
        {"fuel.density_kgpL_15C", "kg/L", &facts->fuel_density_kg_l, 1, 1, .scale = 1},
    };
    list_alpha(list, &engine);
    for (size_t i = 0; i < COUNT_OF(list); i++)
        if (!isnan(list[i].values[0]))
            assignment_append(out, "engine.", &list[i]);
    return true;
}

/* The MAT file */

typedef struct {
    mat_t *file;
    GHashTable *names; /* ours are taken first */
    bool failed;
} MatWriter;

static matvar_t *variable_of(const char *name, const MatlabMatrix *matrix)
{
    g_autofree double *values = g_malloc_n(matrix->rows * matrix->columns, sizeof(double));
    for (size_t i = 0; i < matrix->rows * matrix->columns; i++)
        values[i] = element(matrix, i % matrix->rows, i / matrix->rows);
    return Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, (size_t[]){matrix->rows, matrix->columns},
                         values, 0);
}

static void put(MatWriter *mat, matvar_t *variable)
{
    mat->failed |= !variable || Mat_VarWrite(mat->file, variable, MAT_COMPRESSION_NONE) != 0;
    Mat_VarFree(variable);
}

static void put_numbers(MatWriter *mat, const char *name, const double *values, size_t rows, size_t columns,
                        double scale)
{
    put(mat,
        variable_of(export_take_name(mat->names, name),
                    &(MatlabMatrix){.values = values, .rows = rows, .columns = columns, .scale = scale}));
}

static void put_flags(MatWriter *mat, const Column *layer, size_t rows, size_t columns)
{
    g_autofree uint8_t *bytes = g_new(uint8_t, rows * columns);
    for (size_t i = 0; i < rows * columns; i++)
        bytes[i] = layer->values[i] == 1;
    put(mat, Mat_VarCreate(export_take_name(mat->names, layer->name), MAT_C_UINT8, MAT_T_UINT8, 2,
                           (size_t[]){rows, columns}, bytes, MAT_F_LOGICAL));
}

/* From the last layer on, since a response comes before the flags that it may be named like. */
static void put_layers(MatWriter *mat, const Map *map)
{
    const Axis *x = &map->grid->x, *y = &map->grid->y;
    if (map->fuel)
        put_numbers(mat, "fuel_g_s", map->fuel->values, x->count, y->count, HOURS_PER_SECOND);
    for (size_t index = map->layers->columns->len; index-- > 0;) {
        const Column *layer = table_column(map->layers, index);
        if (layer->type == COLUMN_FLAG)
            put_flags(mat, layer, x->count, y->count);
        else
            put_numbers(mat, layer->name, layer->values, x->count, y->count, 1);
    }
    put_numbers(mat, x->input.name, x->values, 1, x->count, 1);
    if (grid_has_y(map->grid))
        put_numbers(mat, y->input.name, y->values, 1, y->count, 1);
}

static void put_simulators(MatWriter *mat, const Map *map, const SimulatorMap *engine)
{
    if (map->grid->y.input.kind != INPUT_TORQUE)
        put_numbers(mat, "torque_nm", engine->torque.values, 1, engine->torque.count, 1);
    put_numbers(mat, "motoring_torque_nm", engine->motoring_nm, 1, engine->speed.count, 1);
    MatlabMatrix advisor[ADVISOR_MATRICES], alpha[ALPHA_MATRICES];
    list_advisor(advisor, engine, &model_domain(map->model)->engine);
    for (size_t i = 0; i < ADVISOR_MATRICES; i++)
        put(mat, variable_of(export_take_name(mat->names, advisor[i].name), &advisor[i]));
    list_alpha(alpha, engine);
    matvar_t *fields[ALPHA_MATRICES + 1] = {NULL};
    for (size_t i = 0; i < ALPHA_MATRICES; i++)
        fields[i] = variable_of(alpha[i].name, &alpha[i]);
    put(mat, Mat_VarCreate(export_take_name(mat->names, "engine"), MAT_C_STRUCT, MAT_T_STRUCT, 2,
                           (size_t[]){1, 1}, fields, 0));
}

/* As UTF-16: Octave cuts short a string of UTF-8 that is not ASCII. */
static void put_origin(MatWriter *mat, const Map *map, const SimulatorMap *engine)
{
    g_autoptr(GPtrArray) lines = export_lines();
    export_add_origin(lines, map);
    if (engine)
        export_add_estimates(lines, map);
    g_autofree char *text = g_strjoinv("\n", (char **)lines->pdata);
    glong length = 0;
    g_autofree gunichar2 *wide = g_utf8_to_utf16(text, -1, NULL, &length, NULL);
    put(mat, Mat_VarCreate(export_take_name(mat->names, "source"), MAT_C_CHAR, MAT_T_UTF16, 2,
                           (size_t[]){1, (size_t)length}, wide, 0));
}

/* `engine` may be NULL. */
static bool write_file(const char *path, const Map *map, const SimulatorMap *engine)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    MatWriter mat = {.file = Mat_CreateVer(path, "MATLAB 5.0 MAT-file, made by bsfcd", MAT_FT_MAT5),
                     .names = names};
    if (!mat.file)
        return false;
    put_origin(&mat, map, engine);
    if (engine)
        put_simulators(&mat, map, engine);
    put_layers(&mat, map);
    return Mat_Close(mat.file) == 0 && !mat.failed;
}

/* matio writes only to a path, so it gets that of a file in memory. */
bool map_write_mat(GString *out, const Map *map, Fault *fault)
{
    SCRATCH(scratch);
    SimulatorMap engine;
    bool for_simulators = map->fuel && grid_suits_simulators(map->grid, map->model);
    if (for_simulators && !export_simulator_map(map, &engine, &scratch, fault))
        return false;
    int descriptor = memfd_create("export", MFD_CLOEXEC);
    if (descriptor < 0)
        return fault_set(fault, FAULT_INTERNAL, "The export could not be started: %s.", g_strerror(errno));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    static pthread_mutex_t matio_lock = PTHREAD_MUTEX_INITIALIZER; /* the library is not thread-safe */
    pthread_mutex_lock(&matio_lock);
    bool complete = write_file(path, map, for_simulators ? &engine : NULL);
    pthread_mutex_unlock(&matio_lock);
    g_autoptr(GMappedFile) mapped = complete ? g_mapped_file_new_from_fd(descriptor, FALSE, NULL) : NULL;
    close(descriptor);
    if (!mapped)
        return fault_set(fault, FAULT_INTERNAL, "The export could not be written.");
    g_string_append_len(out, g_mapped_file_get_contents(mapped), (gssize)g_mapped_file_get_length(mapped));
    return true;
}
