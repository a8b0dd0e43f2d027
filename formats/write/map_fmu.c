/* A Functional Mock-up Unit (FMI 2.0): the binaries of formats/runtime, a description, and the tables. */
#include "formats/runtime/embedded.h"
#include "formats/runtime/fmu.h"
#include "formats/write/export.h"
#include "formats/write/zip.h"

#include <math.h>

/* Tools convert between units that are defined in SI. */
static const char *const BASE_UNITS[][2] = {
    {"rev/min", "rad='1' s='-1' factor='0.10471975511965977'"},
    {"N.m", "kg='1' m='2' s='-2'"},
    {"g/h", "kg='1' s='-1' factor='2.7777777777777776e-7'"},
    {"g/(kW.h)", "m='-2' s='2' factor='2.7777777777777777e-10'"},
};

/* By value reference. */
static const struct {
    const char *name, *unit, *description;
} OWN_VARIABLES[FMU_RESPONSES] = {
    [FMU_SPEED] = {"speed_rpm", "rev/min", "Engine speed"},
    [FMU_TORQUE] = {"torque_nm", "N.m", "Brake torque"},
    [FMU_BSFC] = {"bsfc_g_kwh", "g/(kW.h)", "Brake-specific fuel consumption; 0 without load"},
    [FMU_FUEL] = {"fuel_g_h", "g/h", "Fuel flow; 0 while the engine stands"},
    [FMU_MAX_TORQUE] = {"max_torque_nm", "N.m", "Full-load torque at this speed"},
    [FMU_MIN_TORQUE] = {"min_torque_nm", "N.m", "Motoring torque at this speed"},
    [FMU_INSIDE] = {"inside", NULL, "Whether the point lies in the measured region"},
};

static void numbers_append(GString *out, const double *values, size_t count)
{
    g_string_append_len(out, (const char *)values, (gssize)(count * sizeof *values));
}

static void table_append(GString *out, const Axis *x, const Axis *y, const double *values)
{
    numbers_append(out, (double[]){(double)x->count, (double)y->count}, 2);
    numbers_append(out, x->values, x->count);
    numbers_append(out, y->values, y->count);
    numbers_append(out, values, x->count * y->count);
}

static void curve_table_append(GString *out, const Curve *curve)
{
    table_append(out, &(Axis){.count = curve->count, .values = curve->speed_rpm},
                 &(Axis){.count = 1, .values = &(double){0}}, curve->torque_nm);
}

static double start_rpm(const Map *map)
{
    return operating_range(model_domain(map->model)).idle_rpm;
}

/* A simulation does not survive NaN, so a cell without a value takes that of the next higher torque. */
static bool response_append(GString *out, const Map *map, size_t response, Fault *fault)
{
    const Grid *grid = map->grid;
    SCRATCH(scratch);
    double *values = ARENA_UNSET(&scratch, double, grid_cells(grid)),
           *inside = ARENA_UNSET(&scratch, double, grid_cells(grid));
    if (scratch.failed)
        return fault_no_memory(fault);
    if (!map_predict(map->model, grid, true,
                     &(Predictions){.response = response, .value = values, .inside = inside}, &(Context){0},
                     fault))
        return false;
    for (size_t cell = grid_cells(grid); cell-- > 0;) {
        if (!isfinite(values[cell]) && cell + grid->x.count >= grid_cells(grid))
            return fault_set(fault, FAULT_UNUSABLE,
                             "The model has no value of %s at the highest of these torques.",
                             model_response(map->model, response)->name);
        values[cell] = isfinite(values[cell]) ? values[cell] : values[cell + grid->x.count];
    }
    table_append(out, &grid->x, &grid->y, values);
    return true;
}

static bool tables_append(GString *out, const Map *map, const SimulatorMap *engine, size_t others,
                          Fault *fault)
{
    const Grid *grid = map->grid;
    const double header[FMU_HEADER] = {
        [FMU_RUNNING_SPEED] = engine_running_rpm(&model_domain(map->model)->engine),
        [FMU_START_SPEED] = start_rpm(map),
        [FMU_TABLES] = (double)(FMU_RESPONSES - FMU_FUEL + others),
    };
    numbers_append(out, header, FMU_HEADER);
    table_append(out, &grid->x, &grid->y, engine->fuel_g_h);
    curve_table_append(out, &engine->full_load);
    curve_table_append(out, &engine->motoring);
    table_append(out, &grid->x, &grid->y, map->valid);
    for (size_t response = 1; response <= others; response++)
        if (!response_append(out, map, response, fault))
            return false;
    return true;
}

static void attribute_append(GString *xml, const char *name, const char *value)
{
    g_string_append_printf(xml, " %s=\"", name);
    xml_append_text(xml, value);
    g_string_append_c(xml, '"');
}

/* The other responses' units are named, but not defined in SI. */
static void units_append(GString *xml, const Map *map, size_t others)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    g_string_append(xml, "  <UnitDefinitions>\n");
    for (size_t i = 0; i < COUNT_OF(BASE_UNITS); i++) {
        g_hash_table_add(listed, (char *)BASE_UNITS[i][0]);
        g_string_append_printf(xml, "    <Unit name='%s'><BaseUnit %s/></Unit>\n", BASE_UNITS[i][0],
                               BASE_UNITS[i][1]);
    }
    for (size_t index = 0; index < others; index++) {
        const char *unit = model_response(map->model, 1 + index)->unit;
        if (*unit && g_hash_table_add(listed, (char *)unit)) {
            attribute_append(g_string_append(xml, "    <Unit"), "name", unit);
            g_string_append(xml, "/>\n");
        }
    }
    g_string_append(xml, "  </UnitDefinitions>\n");
}

static void variables_append(GString *xml, const Map *map, size_t others)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_string_append(xml, "  <ModelVariables>\n");
    for (size_t reference = 0; reference < FMU_RESPONSES + others; reference++) {
        const Response *other =
            reference < FMU_RESPONSES ? NULL : model_response(map->model, 1 + reference - FMU_RESPONSES);
        const char *unit = other ? other->unit : OWN_VARIABLES[reference].unit;
        g_string_append_printf(
            xml, "    <ScalarVariable name='%s' valueReference='%zu' causality='%s' variability='%s'",
            export_take_name(names, other ? other->name : OWN_VARIABLES[reference].name), reference,
            reference <= FMU_TORQUE ? "input" : "output",
            reference == FMU_INSIDE ? "discrete" : "continuous");
        attribute_append(xml, "description", other ? other->name : OWN_VARIABLES[reference].description);
        g_string_append(xml, reference == FMU_INSIDE ? "><Boolean" : "><Real");
        if (unit && *unit)
            attribute_append(xml, "unit", unit);
        if (reference <= FMU_TORQUE)
            g_string_append_printf(xml, " start='%.17g'", reference == FMU_SPEED ? start_rpm(map) : 0);
        g_string_append(xml, "/></ScalarVariable>\n");
    }
    g_string_append(xml, "  </ModelVariables>\n  <ModelStructure>\n");
    /* Indices count from 1. The limits need no torque, so a tool may feed them back into it. */
    for (const char *const *list = (const char *const[]){"Outputs", "InitialUnknowns", NULL}; *list; list++) {
        g_string_append_printf(xml, "    <%s>\n", *list);
        for (size_t reference = FMU_BSFC; reference < FMU_RESPONSES + others; reference++)
            g_string_append_printf(xml, "      <Unknown index='%zu' dependencies='%s'/>\n", reference + 1,
                                   reference == FMU_MAX_TORQUE || reference == FMU_MIN_TORQUE ? "1" : "1 2");
        g_string_append_printf(xml, "    </%s>\n", *list);
    }
    g_string_append(xml, "  </ModelStructure>\n");
}

static GString *describe(const Map *map, size_t others, const char *identifier, const char *guid)
{
    g_autoptr(GPtrArray) lines = export_lines();
    export_add_origin(lines, map);
    export_add_estimates(lines, map);
    g_autofree char *description = g_strjoinv("\n", (char **)lines->pdata);
    GString *xml = g_string_new(XML_DECLARATION "<fmiModelDescription fmiVersion='2.0'");
    attribute_append(xml, "modelName", identifier);
    attribute_append(xml, "guid", guid);
    attribute_append(xml, "description", description);
    g_string_append(xml,
                    " generationTool='bsfcd " BSFCD_VERSION "' license='Yours to use without any condition'"
                    " numberOfEventIndicators='0'>\n");
    static const char *const kinds[][2] = {{"ModelExchange", "completedIntegratorStepNotNeeded"},
                                           {"CoSimulation", "canHandleVariableCommunicationStepSize"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        g_string_append_printf(
            xml,
            "  <%s modelIdentifier='%s' %s='true' canNotUseMemoryManagementFunctions='true'>\n"
            "    <SourceFiles><File name='fmu.c'/></SourceFiles>\n  </%s>\n",
            kinds[i][0], identifier, kinds[i][1], kinds[i][0]);
    units_append(xml, map, others);
    variables_append(xml, map, others);
    return g_string_append(xml, "</fmiModelDescription>\n");
}

bool map_write_fmu(GString *out, const Map *map, Fault *fault)
{
    const char *identifier = map->label ? map->label : "bsfcd_engine";
    size_t others = model_response_count(map->model) - 1;
    SCRATCH(scratch);
    SimulatorMap engine;
    g_autoptr(GString) tables = g_string_new(NULL);
    if (!export_check_identifier(identifier, fault) || !export_simulator_map(map, &engine, &scratch, fault) ||
        !tables_append(tables, map, &engine, others, fault))
        return false;
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, tables->str, (gssize)tables->len);
    g_autofree char *guid =
        g_strdup_printf("{%.8s-%.4s-%.4s-%.4s-%.12s}", sum, sum + 8, sum + 12, sum + 16, sum + 20);
    g_string_append(tables, guid);
    g_autoptr(GString) xml = describe(map, others, identifier, guid);
    g_autofree char *so = g_strdup_printf("binaries/linux64/%s.so", identifier);
    g_autofree char *dll = g_strdup_printf("binaries/win64/%s.dll", identifier);
    size_t dll_size = (uintptr_t)runtime_dll_end - (uintptr_t)runtime_dll;
    const ZipMember members[] = {
        {"modelDescription.xml", xml->str, xml->len},
        {"resources/tables.bin", tables->str, tables->len},
        {"sources/fmu.c", runtime_fmu_c, strlen(runtime_fmu_c)},
        {"sources/fmu.h", runtime_fmu_h, strlen(runtime_fmu_h)},
        {"sources/lookup.h", runtime_lookup_h, strlen(runtime_lookup_h)},
        {so, runtime_so, (uintptr_t)runtime_so_end - (uintptr_t)runtime_so},
        {dll, runtime_dll, dll_size},
    };
    return zip_append(out, members, COUNT_OF(members) - (dll_size == 0), fault);
}
