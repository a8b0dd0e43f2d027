#include "formats/write/answers.h"

#include "formats/write/map.h"
#include "formats/write/points.h"

/* The rows of a table that belong to one calibration. */
static void share_append(GString *out, const Table *table, const OptimizeAnswer *answer, size_t calibration)
{
    size_t rows = table->rows / answer->calibrations;
    points_append_json(out, table, calibration * rows, (calibration + 1) * rows);
}

static void calibration_append(GString *out, const OptimizeAnswer *answer, size_t calibration)
{
    if (answer->totals) {
        members_append_json(out, answer->verdicts, calibration);
        point_append_json(json_key(out, "totals"), answer->totals, calibration);
        share_append(json_key(out, "limits"), answer->limits, answer, calibration);
    }
    share_append(json_key(out, "points"), answer->points, answer, calibration);
}

static void front_append(GString *out, const OptimizeAnswer *answer)
{
    if (!answer->totals) {
        points_append_json(out, answer->points, 0, answer->points->rows);
        return;
    }
    g_string_append_c(out, '[');
    for (size_t calibration = 0; calibration < answer->calibrations; calibration++) {
        calibration_append(g_string_append_c(json_key(out, NULL), '{'), answer, calibration);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

GString *optimize_json(const OptimizeRequest *request, const OptimizeAnswer *answer, const json_t *warnings)
{
    GString *out = g_string_new("{");
    const Grid *grid = request->problem.grid;
    if (grid) {
        grid_append_json(out, grid);
        g_string_append_c(json_key(out, "tables"), '{');
        for (size_t index = 0; index < answer->tables->columns->len; index++)
            layer_append_json(out, grid, table_column(answer->tables, index));
        g_string_append_c(out, '}');
    }
    calibration_append(out, answer, answer->calibrations - 1);
    if (answer->modes)
        points_append_json(json_key(out, "modes"), answer->modes, 0, answer->modes->rows);
    if (request->problem.front > 0)
        front_append(json_key(out, "front"), answer);
    if (answer->totals)
        json_append(json_key(out, "warnings"), warnings);
    return g_string_append_c(out, '}');
}

GString *cycle_json(const CycleRequest *request, const CycleAnswer *answer, const json_t *warnings)
{
    GString *out = g_string_new("{");
    members_append_json(out, answer->summary, 0);
    point_append_json(json_key(out, "totals"), answer->totals, 0);
    if (request->modes)
        points_append_json(json_key(out, "modes"), request->modes, 0, request->modes->rows);
    json_append(json_key(out, "warnings"), warnings);
    return g_string_append(out, "}\n");
}
