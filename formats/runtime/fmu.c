/* An engine's fuel map as a Functional Mock-up Unit (FMI 2.0, model exchange and co-simulation). It has no
 * states: each output is a table's value at the inputs. The tables are in resources/, so one binary serves
 * every map. This is C99, needs no FMI headers, and is yours to use without any condition. */
#include "fmu.h"
#include "lookup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): these macros take types and lists of parameters */

/* A tool that links several units into one program gives each a prefix. */
#ifndef FMI2_FUNCTION_PREFIX
#define FMI2_FUNCTION_PREFIX
#endif
#define PASTED(prefix, name) prefix##name
#define PREFIXED(prefix, name) PASTED(prefix, name)
#define FMI(type, name, parameters)                                                                          \
    EXPORT type PREFIXED(FMI2_FUNCTION_PREFIX, name) parameters;                                             \
    type PREFIXED(FMI2_FUNCTION_PREFIX, name)                                                                \
    parameters

typedef enum { STATUS_OK, STATUS_WARNING, STATUS_DISCARD, STATUS_ERROR } FmiStatus;

/* The first members of fmi2CallbackFunctions. */
typedef struct {
    void (*log)(void *environment, const char *instance, FmiStatus status, const char *category,
                const char *format, ...);
    void *(*allocate)(size_t count, size_t size);
    void (*release)(void *memory);
    void (*step_finished)(void *environment, FmiStatus status);
    void *environment;
} FmiCallbacks;

typedef struct {
    int new_discrete_states_needed, terminate, nominals_changed, states_changed, next_time_defined;
    double next_time;
} FmiEventInfo;

typedef struct {
    double input[2]; /* by value reference; the whole state */
    double *file;
    unsigned tables;
    bsfcd_table *table;
} FmuInstance;

enum { LONGEST_PATH = 4096 };

/* From file:///a%20b, file:/a%20b or file://host/a%20b. */
static FILE *open_tables(const char *uri)
{
    static const char name[] = "/tables.bin";
    char path[LONGEST_PATH + sizeof name];
    size_t length = 0;
    if (!uri || strncmp(uri, "file:", 5) != 0 || strlen(uri) > LONGEST_PATH)
        return NULL;
    uri += strncmp(uri, "file://localhost/", 17) == 0 ? 16 : strncmp(uri, "file:///", 8) == 0 ? 7 : 5;
    for (; *uri; uri++) {
        if (*uri == '%' && strspn(uri + 1, "0123456789abcdefABCDEF") >= 2) {
            const char digits[] = {uri[1], uri[2], '\0'};
            path[length++] = (char)strtol(digits, NULL, 16);
            uri += 2;
        } else {
            path[length++] = *uri;
        }
    }
    memcpy(path + length, name, sizeof name);
#ifdef _WIN32
    wchar_t wide[sizeof path];
    size_t slashes = strspn(path, "/");
    const char *start = path[slashes] && path[slashes + 1] == ':' ? path + slashes : path; /* a drive */
    return MultiByteToWideChar(CP_UTF8, 0, start, -1, wide, sizeof path) ? _wfopen(wide, L"rb") : NULL;
#else
    return fopen(path, "rb");
#endif
}

/* Points the tables into the file's `count` numbers, and returns whether they fill it exactly. */
static int find_tables(FmuInstance *unit, size_t count)
{
    const double *at = unit->file + FMU_HEADER, *end = unit->file + count;
    double tables = unit->file[FMU_TABLES];
    if (!(tables >= FMU_RESPONSES - FMU_FUEL && tables < (double)count))
        return 0;
    unit->tables = (unsigned)tables;
    unit->table = calloc(unit->tables, sizeof *unit->table);
    for (unsigned i = 0; i < unit->tables; i++) {
        if (!unit->table || end - at < 2 ||
            !(at[0] >= 1 && at[1] >= 1 && 2 + at[0] + at[1] + at[0] * at[1] <= (double)(end - at)))
            return 0;
        int nx = (int)at[0], ny = (int)at[1];
        unit->table[i] = (bsfcd_table){nx, ny, at + 2, at + 2 + nx, at + 2 + nx + ny};
        at = unit->table[i].values + (size_t)nx * (size_t)ny;
    }
    return at == end;
}

static int load(FmuInstance *unit, const char *resources, const char *guid)
{
    FILE *file = guid ? open_tables(resources) : NULL;
    if (!file)
        return 0;
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0, numbers = size - (long)strlen(guid);
    if (size > 0 && numbers > FMU_HEADER * (long)sizeof(double) && fseek(file, 0, SEEK_SET) == 0)
        unit->file = malloc((size_t)size);
    int loaded = unit->file && fread(unit->file, (size_t)size, 1, file) == 1;
    fclose(file);
    return loaded && memcmp((const char *)unit->file + numbers, guid, strlen(guid)) == 0 &&
           find_tables(unit, (size_t)numbers / sizeof(double));
}

static double read_table(const FmuInstance *unit, unsigned reference)
{
    return bsfcd_lookup(&unit->table[reference - FMU_FUEL], unit->input[FMU_SPEED], unit->input[FMU_TORQUE]);
}

static double real_value(const FmuInstance *unit, unsigned reference)
{
    if (reference <= FMU_TORQUE)
        return unit->input[reference];
    double speed = unit->input[FMU_SPEED],
           power_kw = speed * unit->input[FMU_TORQUE] * (3.14159265358979323846 / 30000);
    if (reference > FMU_FUEL)
        return read_table(unit, reference);
    double fuel = speed > 0 && speed >= unit->file[FMU_RUNNING_SPEED] ? read_table(unit, FMU_FUEL) : 0;
    return reference == FMU_FUEL ? fuel : power_kw > 0 ? fuel / power_kw : 0;
}

static int is_inside(const FmuInstance *unit)
{
    const bsfcd_table *table = &unit->table[FMU_INSIDE - FMU_FUEL];
    double speed = unit->input[FMU_SPEED], torque = unit->input[FMU_TORQUE];
    return speed >= table->x[0] && speed <= table->x[table->nx - 1] && torque >= table->y[0] &&
           torque <= table->y[table->ny - 1] && read_table(unit, FMU_INSIDE) >= 0.5;
}

static FmiStatus start(FmuInstance *unit)
{
    memcpy(unit->input, &unit->file[FMU_START_SPEED], sizeof unit->input);
    return STATUS_OK;
}

static void destroy(FmuInstance *unit)
{
    if (unit) {
        free(unit->file);
        free(unit->table);
    }
    free(unit);
}

/* The standard's functions take much that a table has no use for. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif

/* clang-format off */
FMI(FmuInstance *, fmi2Instantiate, (const char *name, int type, const char *guid, const char *resources,
                                     const FmiCallbacks *callbacks, int visible, int logging))
{
    FmuInstance *unit = calloc(1, sizeof *unit);
    if (unit && load(unit, resources, guid)) {
        start(unit);
        return unit;
    }
    if (callbacks && callbacks->log)
        callbacks->log(callbacks->environment, name, STATUS_ERROR, "logStatusError",
                       "resources/tables.bin is missing, damaged or another unit's. Unpack the FMU again.");
    destroy(unit);
    return NULL;
}

FMI(FmiStatus, fmi2SetReal, (FmuInstance *unit, const unsigned *reference, size_t count, const double *value))
{
    for (size_t i = 0; i < count; i++) {
        if (reference[i] > FMU_TORQUE)
            return STATUS_ERROR;
        unit->input[reference[i]] = value[i];
    }
    return STATUS_OK;
}

FMI(FmiStatus, fmi2GetReal, (FmuInstance *unit, const unsigned *reference, size_t count, double *value))
{
    for (size_t i = 0; i < count; i++) {
        if (reference[i] >= FMU_FUEL + unit->tables)
            return STATUS_ERROR;
        value[i] = real_value(unit, reference[i]);
    }
    return STATUS_OK;
}

FMI(FmiStatus, fmi2GetBoolean, (FmuInstance *unit, const unsigned *reference, size_t count, int *value))
{
    for (size_t i = 0; i < count; i++) {
        if (reference[i] != FMU_INSIDE)
            return STATUS_ERROR;
        value[i] = is_inside(unit);
    }
    return STATUS_OK;
}

FMI(FmiStatus, fmi2NewDiscreteStates, (FmuInstance *unit, FmiEventInfo *events))
{
    memset(events, 0, sizeof *events);
    return STATUS_OK;
}

FMI(FmiStatus, fmi2CompletedIntegratorStep, (FmuInstance *unit, int no_rollback, int *event, int *terminate))
{
    *event = *terminate = 0;
    return STATUS_OK;
}

FMI(const char *, fmi2GetTypesPlatform, (void)) { return "default"; }
FMI(const char *, fmi2GetVersion, (void)) { return "2.0"; }
FMI(void, fmi2FreeInstance, (FmuInstance *unit)) { destroy(unit); }
FMI(FmiStatus, fmi2Reset, (FmuInstance *unit)) { return start(unit); }

/* Nothing to do. */
#define ACCEPT(name, parameters) FMI(FmiStatus, name, parameters) { return STATUS_OK; }
ACCEPT(fmi2SetDebugLogging, (void *unit, int on, size_t count, const char *const *categories))
ACCEPT(fmi2SetupExperiment, (void *unit, int has_tolerance, double tolerance, double from, int stops, double to))
ACCEPT(fmi2EnterInitializationMode, (void *unit))
ACCEPT(fmi2ExitInitializationMode, (void *unit))
ACCEPT(fmi2Terminate, (void *unit))
ACCEPT(fmi2EnterEventMode, (void *unit))
ACCEPT(fmi2EnterContinuousTimeMode, (void *unit))
ACCEPT(fmi2SetTime, (void *unit, double time))
ACCEPT(fmi2DoStep, (void *unit, double time, double step, int no_rollback))

/* Kinds of variables of which there are none. */
#define NONE(name, parameters) FMI(FmiStatus, name, parameters) { return count ? STATUS_ERROR : STATUS_OK; }
NONE(fmi2GetInteger, (void *unit, const unsigned *reference, size_t count, int *value))
NONE(fmi2SetInteger, (void *unit, const unsigned *reference, size_t count, const int *value))
NONE(fmi2SetBoolean, (void *unit, const unsigned *reference, size_t count, const int *value))
NONE(fmi2GetString, (void *unit, const unsigned *reference, size_t count, const char **value))
NONE(fmi2SetString, (void *unit, const unsigned *reference, size_t count, const char *const *value))
NONE(fmi2SetContinuousStates, (void *unit, const double *states, size_t count))
NONE(fmi2GetContinuousStates, (void *unit, double *states, size_t count))
NONE(fmi2GetNominalsOfContinuousStates, (void *unit, double *nominals, size_t count))
NONE(fmi2GetDerivatives, (void *unit, double *derivatives, size_t count))
NONE(fmi2GetEventIndicators, (void *unit, double *indicators, size_t count))

/* Capabilities that modelDescription.xml does not claim. */
#define REFUSE(name, parameters) FMI(FmiStatus, name, parameters) { return STATUS_ERROR; }
REFUSE(fmi2GetFMUstate, (void *unit, void **state))
REFUSE(fmi2SetFMUstate, (void *unit, void *state))
REFUSE(fmi2FreeFMUstate, (void *unit, void **state))
REFUSE(fmi2SerializedFMUstateSize, (void *unit, void *state, size_t *size))
REFUSE(fmi2SerializeFMUstate, (void *unit, void *state, char *bytes, size_t size))
REFUSE(fmi2DeSerializeFMUstate, (void *unit, const char *bytes, size_t size, void **state))
REFUSE(fmi2GetDirectionalDerivative, (void *unit, const unsigned *unknown, size_t unknowns, const unsigned *known,
                                      size_t knowns, const double *change, double *result))
REFUSE(fmi2SetRealInputDerivatives, (void *unit, const unsigned *reference, size_t count, const int *order,
                                     const double *value))
REFUSE(fmi2GetRealOutputDerivatives, (void *unit, const unsigned *reference, size_t count, const int *order,
                                      double *value))
REFUSE(fmi2CancelStep, (void *unit))

/* A step is never pending or cut short, so there is no status to tell. */
#define UNKNOWN(name, type) FMI(FmiStatus, name, (void *unit, int kind, type *value)) { return STATUS_DISCARD; }
UNKNOWN(fmi2GetStatus, FmiStatus)
UNKNOWN(fmi2GetRealStatus, double)
UNKNOWN(fmi2GetIntegerStatus, int)
UNKNOWN(fmi2GetBooleanStatus, int)
UNKNOWN(fmi2GetStringStatus, const char *)

/* NOLINTEND(bugprone-macro-parentheses) */
