/* Full-load and motoring curves, from tables. */
#include "schema/dataset/build.h"

#include "schema/quantity.h"

#include <math.h>

typedef struct {
    double speed_rpm, torque_nm;
} CurvePoint;

/* By speed, and of equal speeds the outermost first. */
static int compare_points(const void *left, const void *right)
{
    const CurvePoint *a = left, *b = right;
    if (a->speed_rpm != b->speed_rpm)
        return a->speed_rpm < b->speed_rpm ? -1 : 1;
    return (fabs(a->torque_nm) < fabs(b->torque_nm)) - (fabs(a->torque_nm) > fabs(b->torque_nm));
}

static bool set_curve(Dataset *dataset, const Table *table, const double *load, InputKind kind, bool motoring,
                      Report *report)
{
    const double *speed = table_numbers(table, input_kind_name(INPUT_SPEED)),
                 *lines = table_numbers(table, "source_line");
    const double largest = 1e12;
    g_autofree CurvePoint *points = g_new(CurvePoint, table->rows);
    size_t count = 0;
    for (size_t row = 0; row < table->rows; row++) {
        if (isnan(speed[row]) || isnan(load[row]))
            continue;
        double torque =
            load[row] == 0 ? 0
                           : engine_convert_load(&dataset->engine, speed[row], load[row], kind, INPUT_TORQUE);
        double outward = motoring ? -torque : torque;
        if (!(speed[row] >= 0 && speed[row] < largest && outward >= 0 && outward < largest))
            return report_refuse_row(report, row, (size_t)lines[row], NULL,
                                     "%g Nm at %g r/min cannot be. Speeds are positive, and %s.", torque,
                                     speed[row],
                                     motoring ? "motoring torques negative" : "so are full-load torques");
        points[count++] = (CurvePoint){speed[row], torque};
    }
    qsort(points, count, sizeof *points, compare_points);

    Curve curve = {0, ARENA_UNSET(&dataset->arena, double, count),
                   ARENA_UNSET(&dataset->arena, double, count)};
    if (dataset->arena.failed)
        return fault_no_memory(report->fault);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || points[i].speed_rpm > points[i - 1].speed_rpm) {
            curve.speed_rpm[curve.count] = points[i].speed_rpm;
            curve.torque_nm[curve.count++] = points[i].torque_nm;
        }
    *(motoring ? &dataset->engine.motoring : &dataset->engine.full_load) = curve;
    return curve.count >= 2 ||
           fault_set(report->fault, FAULT_UNUSABLE, "Give torques at two speeds or more.");
}

bool dataset_add_curve(Dataset *dataset, const Table *table, bool motoring, Report *report)
{
    if (table->rows > MAX_CURVE_POINTS)
        return fault_set(report->fault, FAULT_UNUSABLE, "A curve has at most %d points. Thin them out.",
                         MAX_CURVE_POINTS);
    const double *drag = table_numbers(table, quantities[QUANTITY_MOTORING].name);
    const double *load = motoring ? drag : table_numbers(table, quantities[QUANTITY_FULL_LOAD].name);
    InputKind kind = INPUT_TORQUE;
    for (InputKind form = INPUT_TORQUE; !load && form <= INPUT_BMEP; form++)
        load = table_numbers(table, input_kind_name(kind = form));
    if (!load || !table_numbers(table, input_kind_name(INPUT_SPEED)))
        return report_refuse(report, motoring ? "motoring" : "full_load",
                             "No speed and torque were found. Head them speed_rpm and torque_nm.");
    if (kind == INPUT_BMEP && isnan(dataset->engine.displacement_l))
        return report_refuse(report, "displacement_l",
                             "BMEP needs the engine's displacement. Add displacement_l.");
    return set_curve(dataset, table, load, kind, motoring, report) &&
           (motoring || !drag || set_curve(dataset, table, drag, INPUT_TORQUE, true, report));
}
