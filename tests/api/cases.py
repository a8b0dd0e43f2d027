"""The files in tests/cases, and their right readings."""

import csv
import math

import numpy as np
from harness import PROJECT
from test_files import triples

CASES = PROJECT / "tests" / "cases"
HEAD, *LINES = (CASES / "base.csv").read_text().splitlines()
NAMES = HEAD.split(",")
MEASURED = [tuple(map(float, line.split(","))) for line in LINES]
SPEEDS, TORQUES = (sorted({row[column] for row in MEASURED}) for column in (0, 1))
FUEL = {(speed, torque): fuel for speed, torque, fuel in MEASURED}


def with_bsfc(rows):
    return [(speed, torque, fuel * 3e7 / (speed * torque * math.pi)) for speed, torque, fuel in rows]


BASE = with_bsfc(MEASURED)


def text(*rows):
    return "".join((row if isinstance(row, str) else ",".join(map(str, row))) + "\n" for row in rows)


def case_rows(name):
    return list(csv.reader((CASES / name).read_text().splitlines()))


def assert_points(api, dataset, expected, rtol=4e-3):
    """The cases round fuel flow to three digits."""
    np.testing.assert_allclose(sorted(triples(api, dataset)), sorted(expected), rtol=rtol)


def warned(dataset, *words):
    return any(all(word in warning for word in words) for warning in dataset["warnings"])


def base_without(*dropped):
    return [point for point in BASE if point[:2] not in dropped]


def two_matrices():
    rows = case_rows("torque_and_fuel_matrices.csv")
    torque, fuel = (np.array(block, float)[:, 1:] for block in (rows[2:7], rows[10:15]))
    return with_bsfc(zip(SPEEDS * 5, torque.flat, fuel.flat))


# For each case: the right points, and what a user who knows the file answers to each option that is asked.
RIGHT = {
    "base.csv": (BASE, {}),
    "hidden_rows.xlsx": ([point for line, point in enumerate(BASE, 2) if line not in (9, 15, 16)], {}),
    "totals_sum.csv": (BASE, {}),
    "unquoted_commas_note.csv": (BASE, {"decimal": "comma"}),
    "side_table.csv": (
        [(float(row[3]), float(row[6]), float(row[5])) for row in case_rows("side_table.csv")[1:]],
        {},
    ),
    "labels_beside_edges.xlsx": (BASE, {}),
    "speed_ditto.csv": (BASE, {}),
    "matrix_fill_999.csv": (base_without((1000, 180), (1000, 230), (3500, 230)), {}),
    "j1939_na.csv": (BASE, {}),
    "points.mat": (BASE, {}),
    "matrix_in_struct.mat": (
        BASE,
        {"col.speed_rad_s": "ICE.w", "col.torque_nm": "ICE.T", "col.fuel_g_s": "ICE.m_dot"},
    ),
    "blocks_side_by_side.csv": ([point for point in BASE if point[0] in (1500, 2500, 3500)], {}),
    "torque_and_fuel_matrices.csv": (two_matrices(), {}),
    "contours_xy_pairs.csv": (
        [
            (float(row[2 * block]), float(row[2 * block + 1]), level)
            for row in case_rows("contours_xy_pairs.csv")[2:]
            for block, level in enumerate((215, 230, 260))
        ],
        {"col.speed_rpm": "X", "col.torque_nm": "Y"},
    ),
    "nan_cells.csv": (
        with_bsfc(tuple(map(float, row)) for row in case_rows("nan_cells.csv")[1:] if "NaN" not in row),
        {},
    ),
    "chinese_gbk.csv": (BASE, {"encoding": "gb18030"}),
    "windows_remarks.csv": (BASE, {"encoding": "windows-1252"}),
    "omega_header.csv": (BASE, {"col.speed_rad_s": "We (rad/s)"}),
    "flow_with_qualifier.csv": (
        BASE,
        {"col.speed_rpm": "PLX Engine Speed (rpm)", "col.fuel_g_s": "Fuel_Flow_Bench_Modal[g/s]"},
    ),
}


def follow(api, body, answers):
    """Uploads with no option, and adds the one that each refusal names, until the file is read."""
    options = {}
    while (reply := api.post("/v1/datasets", body, **options)).status != 201:
        problem = reply.refused(422)
        option = problem.get("option")
        assert option, problem
        # A MAT file gives no unit, so its refusals can only name the quantity.
        if "MAT file" in problem["detail"]:
            [option] = [name for name in answers if name.startswith(option.split("_")[0])]
        assert option in answers and option not in options, problem
        options[option] = answers[option]
        if "column" in problem and option.startswith("col."):
            assert problem["column"] == answers[option]
    return reply.json
