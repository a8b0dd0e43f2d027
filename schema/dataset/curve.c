/* Full-load and motoring curves, from tables. */
#include "schema/dataset/internal.h"

#include <math.h>

enum { MAX_CURVE_POINTS = 10000 };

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
    const double *speed = values_of(table, QUANTITY_SPEED), *lines = lines_of(table);
    g_autofree CurvePoint *points = g_new(CurvePoint, table->rows);
    size_t count = 0;
    for (size_t row = 0; row < table->rows; row++) {
        if (isnan(speed[row]) || isnan(load[row]))
            continue;
        double torque =
            load[row] == 0 ? 0
                           : engine_convert_load(&dataset->engine, speed[row], load[row], kind, INPUT_TORQUE);
        double outward = motoring ? -torque : torque;
        if (!(speed[row] >= 0 && speed[row] < LARGEST_VALUE && outward >= 0 && outward < LARGEST_VALUE))
            return report_refuse_row(report, row, (size_t)lines[row], NULL,
                                     "%g Nm at %g r/min cannot be. Speeds are positive, and %s.", torque,
                                     speed[row],
                                     motoring ? "motoring torques negative" : "so are full-load torques");
        points[count++] = (CurvePoint){speed[row], torque};
    }
    qsort(points, count, sizeof *points, compare_points);

    Curve curve = curve_with_room(count, &dataset->arena);
    if (dataset->arena.failed)
        return fault_no_memory(report->fault);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || points[i].speed_rpm > points[i - 1].speed_rpm)
            curve_append(&curve, points[i].speed_rpm, points[i].torque_nm);
    *(motoring ? &dataset->engine.motoring : &dataset->engine.full_load) = curve;
    dataset->curve_is_bmep[motoring] = kind == INPUT_BMEP;
    return curve.count >= 2 ||
           fault_set(report->fault, FAULT_UNUSABLE, "Give torques at two speeds or more.");
}

bool dataset_add_curve(Dataset *dataset, const Table *table, bool motoring, Report *report)
{
    warnings_forget(dataset, motoring ? "In motoring: " : "In full_load: ", "");
    if (!table) {
        *(motoring ? &dataset->engine.motoring : &dataset->engine.full_load) = (Curve){0};
        return true;
    }
    if (table->rows > MAX_CURVE_POINTS)
        return fault_set(report->fault, FAULT_UNUSABLE, "A curve has at most %d points. Thin them out.",
                         MAX_CURVE_POINTS);
    const double *drag = values_of(table, QUANTITY_MOTORING);
    const double *load = motoring ? drag : values_of(table, QUANTITY_FULL_LOAD);
    InputKind kind = INPUT_TORQUE;
    for (InputKind form = INPUT_TORQUE; !load && form <= INPUT_BMEP; form++)
        load = table_numbers(table, input_kind_name(kind = form));
    if (!load || !values_of(table, QUANTITY_SPEED))
        return report_refuse(report, motoring ? "motoring" : "full_load",
                             "No speed and torque were found. Head them speed_rpm and torque_nm.");
    if (kind == INPUT_BMEP && isnan(dataset->engine.displacement_l))
        return report_refuse(report, "displacement_l",
                             "BMEP needs the engine's displacement. Add displacement_l.");
    return set_curve(dataset, table, load, kind, motoring, report) &&
           (motoring || !drag || set_curve(dataset, table, drag, INPUT_TORQUE, true, report));
}
