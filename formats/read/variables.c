#include "formats/read/variables.h"

#include "base/memory.h"
#include "formats/read/mat.h"

#include <math.h>

/* The names of other programs, whose units and orientation are a convention. */
static const struct {
    const char *name, *meaning;
    MatrixRows rows;
} conventions[] = {
    /* ADVISOR */
    {"fc_map_spd", "speed_rad_s", 0},
    {"fc_map_trq", "torque_nm", 0},
    {"fc_fuel_map", "fuel_g_s", MATRIX_ROWS_SPEED},
    {"fc_fuel_map_gpkWh", "bsfc_g_kwh", MATRIX_ROWS_SPEED},
    /* ALPHA */
    {"fuel_map_speed_radps", "speed_rad_s", 0},
    {"fuel_map_torque_Nm", "torque_nm", 0},
    {"fuel_map_gps", "fuel_g_s", MATRIX_ROWS_LOAD},
};

/* Our own export has this beside its layers, whose rows are the values of its first axis. */
#define OWN_MARK "fc_map_spd"

typedef struct {
    MatArray array;
    size_t offset; /* of one column of a matrix, which is then all that `array` has */
    char *name;
    Meaning meaning;
    MatrixRows rows;
} MatVariable;

static void variable_clear(void *variable)
{
    g_free(((MatVariable *)variable)->name);
}

static MatVariable *variable_at(const GArray *variables, size_t index)
{
    return &g_array_index(variables, MatVariable, index);
}

static size_t size_of(const MatVariable *variable)
{
    return variable->array.rows * variable->array.columns;
}

static bool is_stated(const MatVariable *variable)
{
    return variable->meaning.claim == CLAIM_STATED;
}

static bool is_vector(const MatVariable *variable)
{
    return variable->array.rows == 1 || variable->array.columns == 1;
}

/* The length of the path to the struct that holds it, with the last dot. */
static size_t parent_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot - name) + 1 : 0;
}

static bool are_siblings(const MatVariable *variable, const MatVariable *other)
{
    size_t length = parent_length(variable->name);
    return length == parent_length(other->name) && strncmp(variable->name, other->name, length) == 0;
}

static MatVariable variable_of(const MatArray *array)
{
    const char *field = array->name + parent_length(array->name);
    MatVariable variable = {
        .array = *array, .name = g_strdup(array->name), .meaning = heading_meaning(field, "")};
    for (size_t i = 0; i < COUNT_OF(conventions); i++)
        if (g_str_equal(field, conventions[i].name)) {
            variable.meaning = quantity_named(conventions[i].meaning);
            variable.meaning.claim = CLAIM_NAMED;
            variable.rows = conventions[i].rows;
        }
    return variable;
}

static MatVariable *find_named(const GArray *variables, const char *name, size_t length)
{
    for (size_t i = 0; i < variables->len; i++) {
        MatVariable *variable = variable_at(variables, i);
        if (strlen(variable->name) == length && strncmp(variable->name, name, length) == 0)
            return variable;
    }
    return NULL;
}

PRINTF_LIKE(4)
static bool refuse(const GArray *variables, const char *option, Report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_t *choices = json_array();
    for (size_t i = 0; i < variables->len; i++) {
        const MatVariable *variable = variable_at(variables, i);
        if (size_of(variable) == 1)
            continue;
        json_array_append_new(report->headers, json_string(variable->name));
        json_array_append_new(choices, json_sprintf("%s (%zux%zu)", variable->name, variable->array.rows,
                                                    variable->array.columns));
    }
    report_refuse(report, option, "%s", reason);
    json_object_set_new(report->help, "choices", choices);
    return false;
}

/* A variable is given by its name, or as `choices` lists it; one of its columns as in data(:,2). */
static bool apply_stated(GArray *variables, StatedColumn *stated, Report *report)
{
    char *name = stated->header, *slice = strstr(name, "(:,"), *end = NULL;
    if (!slice)
        name[strcspn(name, " ")] = '\0';
    MatVariable *variable = find_named(variables, name, slice ? (size_t)(slice - name) : strlen(name));
    size_t column = slice ? strtoul(slice + strlen("(:,"), &end, 10) : 1;
    if (!variable || column < 1 || column > variable->array.columns || (slice && !g_str_equal(end, ")"))) {
        g_autofree char *option = g_strconcat(STATED_PREFIX, stated->name, NULL);
        return stated->inherited ||
               refuse(variables, option, report,
                      "%s names \"%.60s\", but the file has no such array of numbers.", option, name);
    }
    if (slice) {
        MatVariable part = {
            .array = variable->array, .offset = (column - 1) * variable->array.rows, .name = g_strdup(name)};
        part.array.columns = 1;
        g_array_append_val(variables, part);
        variable = variable_at(variables, variables->len - 1);
    }
    variable->meaning = quantity_named(stated->name);
    variable->meaning.claim = CLAIM_STATED;
    return true;
}

/* The variable with the best claim to a family, beside `near` unless it is stated. Of two equal claims in
 * different structs, `rival` is the second. */
static const MatVariable *find_family(const GArray *variables, Family family, const MatVariable *near,
                                      const MatVariable **rival)
{
    const MatVariable *best = NULL;
    for (size_t i = 0; i < variables->len; i++) {
        const MatVariable *variable = variable_at(variables, i);
        const Meaning *meaning = &variable->meaning;
        if (quantities[meaning->quantity].family != family || !meaning->unit ||
            (!is_stated(variable) && (size_of(variable) == 1 || (near && !are_siblings(variable, near)))))
            continue;
        if (!best || meaning->claim > best->meaning.claim) {
            best = variable;
            *rival = NULL;
        } else if (meaning->claim == best->meaning.claim && !are_siblings(variable, best) &&
                   !is_stated(variable)) {
            *rival = variable;
        }
    }
    return best;
}

/* How a variable's values spread over the points, which are those of the variable that sets the shape. */
typedef enum {
    SPREAD_NONE,
    SPREAD_ALIKE,
    SPREAD_TRANSPOSED,
    SPREAD_DOWN,
    SPREAD_ACROSS,
    SPREAD_CONSTANT
} Spread;

static Spread spread_of(const MatVariable *variable, const MatVariable *shape, bool down_if_square)
{
    size_t rows = shape->array.rows, columns = shape->array.columns, size = size_of(variable);
    if (is_vector(shape) ? is_vector(variable) && size == size_of(shape)
                         : variable->array.rows == rows && variable->array.columns == columns)
        return SPREAD_ALIKE;
    if (size == 1)
        return SPREAD_CONSTANT;
    if (variable->array.rows == columns && variable->array.columns == rows)
        return SPREAD_TRANSPOSED;
    if (is_vector(shape) || !is_vector(variable))
        return SPREAD_NONE;
    return size == rows && (size != columns || down_if_square) ? SPREAD_DOWN
           : size == columns                                   ? SPREAD_ACROSS
                                                               : SPREAD_NONE;
}

static void add_column(Frame *frame, const MatVariable *variable, const MatVariable *shape, Spread spread)
{
    Heading *heading = frame_add(frame, variable->name);
    heading->meaning = is_stated(variable) ? (Meaning){0} : variable->meaning;
    heading->in_matrix = !is_vector(variable);
    /* The array of a slice is narrowed, but its data are the whole matrix's. */
    MatArray whole = variable->array;
    whole.columns += variable->offset / whole.rows;
    for (size_t point = 0; point < frame->row_count; point++) {
        size_t row = point % shape->array.rows, column = point / shape->array.rows;
        const size_t index[] = {[SPREAD_ALIKE] = point,
                                [SPREAD_TRANSPOSED] = row * shape->array.columns + column,
                                [SPREAD_DOWN] = row,
                                [SPREAD_ACROSS] = column,
                                [SPREAD_CONSTANT] = 0};
        double value = mat_value(&whole, variable->offset + index[spread]);
        heading->cells[point] = isfinite(value) ? cell_of_number(frame->pool, value)
                                : isnan(value)  ? 0
                                                : cell_of_text(frame->pool, "Inf", strlen("Inf"));
    }
}

/* The speed, the load and the fuel; some may be NULL. The fuel, if there is one, sets the shape. */
typedef struct {
    const MatVariable *of[FAMILY_COUNT], *shape;
} MatSelection;

static bool select_variables(const GArray *variables, const ReadOptions *options, MatSelection *chosen,
                             Report *report)
{
    static const char *const examples[FAMILY_COUNT] = {NULL, "col.speed_rpm", "col.torque_nm",
                                                       "col.fuel_g_s"};
    static const char *const nouns[FAMILY_COUNT] = {NULL, "speed", "load", "fuel flow or BSFC"};
    Family missing = FAMILY_NONE;
    for (Family family = FAMILY_FUEL; family >= FAMILY_SPEED; family--) {
        const MatVariable *rival = NULL, *best = find_family(variables, family, chosen->shape, &rival);
        if (rival) {
            g_autofree char *option = read_option_stating(best->meaning.quantity, best->meaning.unit);
            refuse(variables, option, report,
                   "Both %.60s and %.60s could be the %s. Choose one, such as %s=%.60s.", best->name,
                   rival->name, nouns[family], option, best->name);
            return false;
        }
        chosen->of[family] = best;
        chosen->shape = chosen->shape ? chosen->shape : best;
        missing = best ? missing : family;
    }
    /* Only a matrix must have both edges: a list may be of one speed, or a curve. */
    const MatVariable *load = chosen->of[FAMILY_LOAD];
    bool may_be_curve = chosen->shape && load && !is_stated(load) && size_of(load) == size_of(chosen->shape);
    bool enough =
        chosen->shape && is_vector(chosen->shape) &&
        (!options->measurements || (chosen->of[FAMILY_FUEL] ? load || options->inputs : may_be_curve));
    if (chosen->shape && (!missing || enough))
        return true;
    refuse(
        variables, examples[missing], report,
        "No variable of the MAT file is named as the %s with its unit. Say which each is, in its own unit, "
        "such as col.speed_rad_s=ICE.w&col.torque_nm=ICE.T&col.fuel_g_s=ICE.m_dot, or "
        "col.speed_rpm=data(:,1) for a column of a matrix. A MATLAB table must be saved as a struct.",
        nouns[missing]);
    return false;
}

static bool refuse_orientation(const MatVariable *shape, Report *report)
{
    report_refuse(report, "matrix_rows",
                  "%.60s is square, so it may lie either way. Say what each of its rows stands for: "
                  "matrix_rows=speed or matrix_rows=load.",
                  shape->name);
    json_object_set_new(report->help, "choices", json_pack("[ss]", "speed", "load"));
    return false;
}

static bool add_columns(Frame *frame, const GArray *variables, const MatSelection *chosen, MatrixRows rows,
                        Report *report)
{
    const MatVariable *shape = chosen->shape, *speed = chosen->of[FAMILY_SPEED],
                      *load = chosen->of[FAMILY_LOAD];
    Spread taken = SPREAD_NONE;
    for (size_t i = 0; i < variables->len; i++) {
        const MatVariable *variable = variable_at(variables, i);
        bool is_edge = variable == speed || variable == load, wanted = is_edge || is_stated(variable);
        Spread spread = spread_of(variable, shape, (variable == speed) == (rows == MATRIX_ROWS_SPEED));
        bool along_edge = spread == SPREAD_DOWN || spread == SPREAD_ACROSS;
        if (wanted && (spread == SPREAD_NONE || (is_edge && along_edge && spread == taken)))
            return fault_set(report->fault, FAULT_UNUSABLE,
                             "%.60s (%zux%zu) does not fit %.60s (%zux%zu). Send vectors of one length, or "
                             "matrices with a vector for each edge.",
                             variable->name, variable->array.rows, variable->array.columns, shape->name,
                             shape->array.rows, shape->array.columns);
        if (wanted && along_edge && shape->array.rows == shape->array.columns && (!rows || !is_edge))
            return is_edge ? refuse_orientation(shape, report)
                           : fault_set(report->fault, FAULT_UNUSABLE,
                                       "%.60s may lie along either edge of %.60s. Save it as a matrix.",
                                       variable->name, shape->name);
        taken = is_edge && along_edge ? spread : taken;
        /* What has the same shape comes along, but not another program's copy of the map. */
        if (!wanted && variable != shape &&
            (spread != SPREAD_ALIKE || !are_siblings(variable, shape) || variable->rows))
            continue;
        if (!table_check_size(frame->row_count, frame->columns + 1, report->fault))
            return false;
        if (!memory_charge(frame->row_count * sizeof(double)))
            return fault_no_memory(report->fault);
        add_column(frame, variable, shape, spread);
    }
    return true;
}

Frame *variables_frame(const char *bytes, size_t size, GString *pool, ReadOptions *options, Report *report)
{
    report_dialect(report, "format", "mat");
    g_auto(MatContents) contents = {0};
    if (!mat_read(bytes, size, &contents, report->fault))
        return NULL;
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(MatVariable));
    g_array_set_clear_func(variables, variable_clear);
    for (size_t i = 0; i < contents.arrays->len; i++) {
        MatVariable variable = variable_of(&g_array_index(contents.arrays, MatArray, i));
        g_array_append_val(variables, variable);
    }
    for (size_t i = 0; i < options->stated->len; i++)
        if (!apply_stated(variables, &g_array_index(options->stated, StatedColumn, i), report))
            return NULL;
    MatSelection chosen = {0};
    if (!select_variables(variables, options, &chosen, report) ||
        !table_check_size(size_of(chosen.shape), 1, report->fault))
        return NULL;

    MatrixRows rows = options->matrix_rows ? options->matrix_rows : chosen.shape->rows;
    if (!rows && chosen.shape->meaning.claim == CLAIM_CANONICAL &&
        find_named(variables, OWN_MARK, strlen(OWN_MARK)))
        rows = MATRIX_ROWS_SPEED;
    g_autoptr(Frame) frame = frame_new(pool, size_of(chosen.shape));
    report_dialect(report, "layout", is_vector(chosen.shape) ? "list" : "matrix");
    return add_columns(frame, variables, &chosen, rows, report) ? g_steal_pointer(&frame) : NULL;
}
