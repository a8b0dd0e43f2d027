"""A row whose speed or load was mistyped is named, and has no say."""

import numpy as np
import pytest
from harness import HONDA
from modelling import QUICK, at, grid, measured, residuals, train_quickly
from pytest import approx
from synthetic_engine import FULL_LOAD, willans_points

ROW = 100
PROBES = [at(2500, 120), at(1200, 30), at(2500, 600), at(12000, 100)]


def honda_with(name, factor):
    lines = HONDA.read_text().splitlines()
    cells = lines[ROW].split(",")
    place = lines[0].split(",").index(name)
    cells[place] = str(float(cells[place]) * factor)
    return "\n".join([*lines[:ROW], ",".join(cells), *lines[ROW + 1 :]])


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
        assert "mistyped" not in str(api.train(text, method="idw", validate=False)["warnings"])


def test_blends_that_scatter_are_no_outliers(api):
    factors = (0.94, 0.97, 1, 1.03, 1.07)
    curve = {25: 490, 50: 340, 75: 300, 100: 280}
    points = [{"load_pct": load, "bsfc_g_kwh": f * bsfc} for f in factors for load, bsfc in curve.items()]
    assert api.train(api.upload(points, inputs="load_pct"))["validation"]["outliers"] == []
