"""A row whose speed or load was mistyped is named, and has no say."""

import re

import numpy as np
import pytest
from harness import EXAMPLES, HONDA
from modelling import QUICK, at, grid, measured, residuals, train_quickly
from pytest import approx
from synthetic_engine import FULL_LOAD, willans_points

ROW = 100
PROBES = [at(2500, 120), at(1200, 30), at(2500, 600), at(12000, 100)]


def honda_with(name, factor, row=ROW):
    lines = HONDA.read_text().splitlines()
    cells = lines[row].split(",")
    place = lines[0].split(",").index(name)
    cells[place] = str(float(cells[place]) * factor)
    return "\n".join([*lines[:row], ",".join(cells), *lines[row + 1 :]])


def left_out(api, data, **request):
    model = api.train(data, method="idw", validate=False, **request)
    return [int(row) for row in re.findall(r"Row (\d+) looks mistyped", str(model["warnings"]))]


@pytest.mark.parametrize("name, factor", [("torque_nm", 10), ("speed_rpm", 10), ("speed_rpm", 0.1)])
def test_the_model_is_the_one_without_the_row(api, honda, name, factor):
    model, clean = api.train(honda_with(name, factor)), api.train(honda, exclude=[ROW])
    assert model["validation"]["outliers"] == sorted([ROW, *clean["validation"]["outliers"]])
    assert (model["ranges"], model["validation"]["rmse"]) == (clean["ranges"], clean["validation"]["rmse"])
    assert api.predict(model, PROBES) == api.predict(clean, PROBES)
    assert any(f"Row {ROW} looks mistyped" in warning for warning in model["warnings"])
    point = next(point for point in residuals(api, model) if point["row"] == ROW)
    (expected,) = api.predict(model, [at(point["speed_rpm"], point["torque_nm"])])
    assert point["outlier"] and point["source_line"] == ROW + 1
    assert point["predicted"] == approx(expected["bsfc_g_kwh"])


@pytest.mark.parametrize(
    "row, name, factor",
    [
        (124, "torque_nm", 10),  # 275 Nm, above all others
        (4, "torque_nm", 10),  # 225 Nm at the lowest speed
        (90, "torque_nm", 10),  # 243 Nm
        (55, "torque_nm", 10),  # 172 Nm, within the map
        (99, "torque_nm", 0.1),
        (168, "speed_rpm", 0.1),  # 500 r/min, half the lowest speed
    ],
)
def test_a_decimal_slip_near_the_map_has_no_say(api, honda, row, name, factor):
    data = api.upload(honda_with(name, factor, row))
    assert left_out(api, data) == left_out(api, data, target="fuel_g_h") == [row]
    model, clean = train_quickly(api, data, "rf"), train_quickly(api, honda, "rf", exclude=[row])
    assert model["ranges"] == clean["ranges"] and api.predict(model, PROBES) == api.predict(clean, PROBES)


def test_a_slip_is_found_beside_a_fuel_flow_and_in_any_order(api):
    points = willans_points()
    points[40]["torque_nm"] /= 10
    assert left_out(api, points) == [41]
    header, *rows = honda_with("torque_nm", 10, 4).splitlines()
    assert left_out(api, "\n".join([header, *rows[4:], *rows[:4]])) == [len(rows)]


@pytest.mark.parametrize("count", [8, 12, 20, 2500])
def test_a_slip_is_found_in_a_first_plan_and_in_a_long_table(api, count):
    shares = (np.arange(count)[:, None] * [0.7549, 0.5698] + 0.1) % 1
    points = [measured(1000 + 4000 * speed, 15 + 185 * load) for speed, load in shares]
    assert left_out(api, points) == []
    points[1]["torque_nm"] /= 10
    assert left_out(api, points) == [2]


def test_a_light_point_is_kept_if_ten_times_its_load_was_measured_otherwise(api):
    def light(torque):
        return at(2500, torque, bsfc_g_kwh=1.1 * measured(2500, 10 * torque)["bsfc_g_kwh"])

    assert left_out(api, [light(6), *grid()]) == []
    assert left_out(api, [light(7), *grid()]) == [1]


def test_light_points_that_agree_with_each_other_are_kept(api):
    points = grid(speeds=range(1000, 4001, 250))
    light = [at(speed, 7, bsfc_g_kwh=measured(speed, 70)["bsfc_g_kwh"]) for speed in (2000, 2250, 2500)]
    assert left_out(api, points + light) == []
    assert left_out(api, points + light[:1]) == [len(points) + 1]


def test_a_lone_enriched_point_is_kept_though_a_tenth_of_its_load_has_that_bsfc(api):
    for line in (EXAMPLES / "epa_honda_1p5t_l15b7_highload.csv").read_text().splitlines()[1:]:
        if float(line.split(",")[1]) > 210:
            assert left_out(api, f"{HONDA.read_text().strip()}\n{line}") == []


def test_an_idle_point_with_much_fuel_is_kept(api):
    assert left_out(api, [*grid(), measured(700, 4, factor=2.5)]) == []


@pytest.mark.parametrize("name", ["Demo_EngineFcmap.vmap", "Demo_Map_v1.3.csv"])
def test_real_maps_that_are_far_from_willans_lines_lose_no_row(api, reference_data, name):
    assert left_out(api, reference_data / "files" / name) == []


@pytest.mark.parametrize("method", QUICK)
def test_no_method_is_stretched(api, method):
    points = grid()
    points[20]["torque_nm"] *= 10
    model = train_quickly(api, points, method)
    assert model["ranges"]["torque_nm"]["max"] == 200
    assert any("Row 21" in warning for warning in model["warnings"])


def test_a_torque_that_its_fuel_cannot_give_is_left_out_inside_the_map_too(api):
    points = willans_points()
    points[36]["torque_nm"] *= 10
    model = api.train(points, method="idw")
    assert model["validation"]["outliers"] == [37] and model["validation"]["rows"] == 80


def test_real_points_that_stand_apart_are_kept(api):
    part_load = grid(torques=range(10, 61, 5))
    idle = measured(450, 2)
    dataset = api.upload({"points": [*part_load, idle, measured(2500, 195)], "full_load": FULL_LOAD})
    model = api.train(dataset, method="knn", validate=False)
    assert (model["ranges"]["speed_rpm"]["min"], model["ranges"]["torque_nm"]["max"]) == (450, 195)


def test_few_random_points_are_never_taken_for_mistakes(api):
    random, rows = np.random.default_rng(0), HONDA.read_text().splitlines()
    for count in [5, 8, 12, 20, 40] * 4:
        text = "\n".join([rows[0], *random.choice(rows[1:], count, replace=False)])
        assert left_out(api, text) == []


def test_blends_that_scatter_are_no_outliers(api):
    factors = (0.94, 0.97, 1, 1.03, 1.07)
    curve = {25: 490, 50: 340, 75: 300, 100: 280}
    points = [{"load_pct": load, "bsfc_g_kwh": f * bsfc} for f in factors for load, bsfc in curve.items()]
    assert api.train(api.upload(points, inputs="load_pct"))["validation"]["outliers"] == []
