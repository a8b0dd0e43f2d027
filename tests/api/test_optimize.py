"""Best points, operating lines and calibration tables."""

import csv
import io

import numpy as np
import pytest
from dcm import read_dcm
from harness import EXAMPLES, HONDA
from modelling import at, grid
from scipy.io import loadmat
from synthetic_engine import doe_bsfc, doe_peak_pressure, doe_settings, willans_points

INPUTS = ["bmep_bar", "ivo_deg", "evc_deg", "spark_deg", "compression_ratio"]
SETTINGS, FIXED = INPUTS[1:4], {"compression_ratio": 11.5}
GRID = {"bmep_bar": [3, 5, 7, 8, 10, 13, 16], "compression_ratio": [11, 12, 13, 14, 15]}


@pytest.fixture(scope="module")
def doe_data(api):
    """A third of the synthetic experiment, with a noisy further column."""
    rows = np.genfromtxt(EXAMPLES / "synthetic_doe_train.csv", delimiter=",", names=True)[::3]
    pressure = doe_peak_pressure(*(rows[name] for name in INPUTS)) + np.random.default_rng(4).normal(
        0, 0.2, len(rows)
    )
    points = [
        {**dict(zip(rows.dtype.names, row)), "peak_pressure": extra} for row, extra in zip(rows, pressure)
    ]
    return api.upload({"points": points, "inputs": INPUTS})


@pytest.fixture(scope="module")
def doe(api, doe_data):
    return api.train(doe_data, method="gp", validate=False)


@pytest.fixture(scope="module")
def honda(api):
    return api.train(HONDA, method="gp")


def optimize(api, model, body, **query):
    return api.post(f"/v1/models/{model['id']}/optimize", body, **query)


def best(api, model, **body):
    return optimize(api, model, body).expect(200).json["points"]


def truth(function, point):
    return function(*(point[name] for name in INPUTS))


@pytest.mark.parametrize("method", ["gp", "rf", "knn", "delaunay", "polynomial"])
def test_no_cell_of_a_fine_map_beats_the_search(api, method):
    model, powers = api.train(HONDA, method=method, validate=False), [5, 20, 45]
    path = f"/v1/models/{model['id']}/map"
    (point,) = best(api, model, at=[{}])
    assert (
        point["inside"]
        and point["bsfc_g_kwh"] <= api.get(path, nx=150, ny=150).json["best"]["bsfc_g_kwh"] * 1.0005
    )
    scan = np.array(api.get(path, y="power_kw", y_values="5,20,45", nx=2000).json["bsfc_g_kwh"], dtype=float)
    line = best(api, model, at=[{"power_kw": power} for power in powers])
    assert [point["power_kw"] for point in line] == powers and all(point["inside"] for point in line)
    for point, lowest in zip(line, np.nanmin(scan, axis=1)):
        # The polynomial swings far below every measurement, which must not win.
        assert point["bsfc_g_kwh"] > 218 if method == "polynomial" else point["bsfc_g_kwh"] <= lowest * 1.0005


def test_bounds_hold_in_any_form_and_are_named_when_hit(api, honda):
    entries = [
        {},
        {"bounds": {"speed_rpm": [None, 1400]}},
        {"bounds": {"power_kw": [0, 15], "torque_nm": [0, 60]}},
    ]
    fast, slow, light = best(api, honda, at=entries, bounds={"speed_rpm": [3500, 4000]})
    assert (fast["speed_rpm"], slow["speed_rpm"]) == pytest.approx((3500, 1400)) and "speed_rpm" in fast[
        "at_bound"
    ]
    assert light["power_kw"] == pytest.approx(15) and light["torque_nm"] <= 60
    assert "power_kw" in light["at_bound"]
    assert best(api, honda, at=[{}])[0]["at_bound"] == []


def test_an_optimum_can_be_sent_back_for_a_prediction(api, honda):
    points = best(api, honda, at=[{}, {"bounds": {"speed_rpm": [None, 1400]}}])
    for point, prediction in zip(points, api.predict(honda, points), strict=True):
        assert prediction["bsfc_g_kwh"] == pytest.approx(point["bsfc_g_kwh"])


def test_an_entry_without_an_answer_says_so(api, honda):
    entries = [{"power_kw": 900}, {"power_kw": 20}, {"speed_rpm": 4000}, {"torque_nm": 0}]
    points = best(api, honda, at=entries, bounds={"speed_rpm": [1000, 3000]})
    assert [point["feasible"] for point in points] == [False, True, False, False]
    assert (points[0]["power_kw"], points[0]["speed_rpm"], points[0]["bsfc_g_kwh"]) == (900, None, None)
    assert "measured region" in points[0]["reason"] and points[1]["reason"] is None


def test_every_measured_point_has_an_answer_where_settings_follow_speed_and_load(api):
    random, points = np.random.default_rng(5), willans_points()
    for point in points:
        for index, (per_rpm, per_nm) in enumerate([(0.005, -0.1), (0.002, 0.1), (-0.004, 0.05), (0, 0.2)]):
            trend = per_rpm * point["speed_rpm"] + per_nm * point["torque_nm"]
            point[f"setting_{index}"] = trend + random.normal(0, 0.5)
    model = api.train(api.upload(points, inputs="all"), method="knn", validate=False)
    entries = [{name: point[name] for name in ("speed_rpm", "torque_nm")} for point in points]
    assert all(point["feasible"] and point["inside"] for point in best(api, model, at=entries))


def test_a_setting_that_follows_speed_and_load_stays_near_its_measured_values(api):
    """The advance dips in the middle of the map, which no hull of two inputs shows."""
    random, points = np.random.default_rng(6), grid(range(1000, 4001, 250), range(20, 201, 10))
    for point in points:
        distance = np.hypot((point["speed_rpm"] - 2500) / 1500, (point["torque_nm"] - 110) / 90)
        point.update(spark_deg=20 * distance, cam_deg=random.uniform(0, 40))
    model = api.train(api.upload(points, inputs="all"), method="knn", validate=False)
    assert [warning.split()[0] for warning in model["warnings"]] == ["spark_deg"]
    assert all(prediction["inside"] for prediction in api.predict(model, points))
    entries = [at(2500, 110, bounds={"spark_deg": [least, None]}) for least in (0, 10)]
    assert [point["feasible"] for point in best(api, model, at=entries)] == [True, False]


def test_the_settings_are_near_the_true_optimum(api, doe):
    for point in best(api, doe, at=[{"bmep_bar": bmep} for bmep in (3, 9, 15)], fixed=FIXED):
        lowest = doe_bsfc(point["bmep_bar"], *doe_settings(point["bmep_bar"]), 11.5).min()
        assert point["inside"] and truth(doe_bsfc, point) <= lowest * 1.003


@pytest.mark.parametrize("method", ["gp", "polynomial"])
def test_a_constraint_holds_in_truth(api, doe, doe_data, method):
    pressure = api.train(doe_data, method=method, target="peak_pressure", validate=method != "gp")
    entries = [{"bmep_bar": bmep} for bmep in (3, 9, 15)]
    free = best(api, doe, at=entries, fixed=FIXED)
    limit = truth(doe_peak_pressure, free[1]) - 5
    easy, held, impossible = best(
        api, doe, at=entries, fixed=FIXED, constraints=[{"model": pressure["id"], "max": limit}]
    )
    assert easy["bsfc_g_kwh"] == pytest.approx(free[0]["bsfc_g_kwh"], rel=1e-4)
    assert limit - 1 < truth(doe_peak_pressure, held) <= limit and held["peak_pressure"] < limit
    at = (9, *doe_settings(9), 11.5)
    assert truth(doe_bsfc, held) <= doe_bsfc(*at)[doe_peak_pressure(*at) <= limit].min() * 1.005
    assert not impossible["feasible"] and "constraints" in impossible["reason"]


def test_a_constrained_result_cannot_also_be_a_setting(api, doe_data):
    quick = {"method": "knn", "validate": False}
    model = api.train(doe_data, inputs=[*INPUTS, "peak_pressure"], **quick)
    constraint = {"model": api.train(doe_data, target="peak_pressure", **quick)["id"], "max": 60}
    optimize(api, model, {"at": [{}], "constraints": [constraint]}).refused(422, "peak_pressure")


def test_smoothing_calms_the_tables_within_the_limits(api, doe_data):
    forest, bounds = api.train(doe_data, method="rf", params={"trees": 20}, validate=False), {
        "ivo_deg": [330, 360]
    }
    rough, smooth = (
        optimize(api, forest, {"grid": GRID, "bounds": bounds, "smoothing": s}).expect(200).json
        for s in (0, 5)
    )
    for name in SETTINGS:
        bends = [np.abs(np.diff(answer["tables"][name], 2, axis=0)).sum() for answer in (rough, smooth)]
        assert bends[1] < bends[0] / 2
    assert all(point["inside"] and 330 <= point["ivo_deg"] <= 360 for point in smooth["points"])
    assert np.mean(smooth["tables"]["bsfc_g_kwh"]) < 1.03 * np.mean(rough["tables"]["bsfc_g_kwh"])


def test_tables_download_as_csv_dcm_and_mat(api, doe):
    body = {"grid": {**GRID, "bmep_bar": [3, 9, 15, 30]}, "smoothing": 1}
    tables = optimize(api, doe, body).expect(200).json["tables"]
    assert tables["feasible"] == [[True, True, True, False]] * 5
    rows = list(csv.DictReader(io.StringIO(optimize(api, doe, body, format="csv").text)))
    blocks = read_dcm(optimize(api, doe, body, format="dcm").text)
    mat = loadmat(io.BytesIO(optimize(api, doe, body, format="mat").body))
    assert list(blocks) == [f"{name.upper()}_MAP" for name in SETTINGS]
    for name in SETTINGS:
        assert [float(row[name]) if row[name] else None for row in rows] == sum(tables[name], [])
        filled = [row[:3] + row[2:3] for row in tables[name]]
        assert blocks[f"{name.upper()}_MAP"]["values"].tolist() == mat[name].T.tolist() == filled
    curves = optimize(api, doe, {"grid": {"bmep_bar": [4, 8]}, "fixed": FIXED}, format="dcm", label="KL")
    assert read_dcm(curves.text)["KL_SPARK_DEG"]["values"].shape == (2,)


@pytest.mark.parametrize(
    "body, word",
    [
        ({}, "at"),
        ({"at": [{"boost": 1}]}, "boost"),
        ({"at": [{"power_kw": 20, "torque_nm": 50}]}, "twice"),
        ({"at": [{"bmep_bar": 5}]}, "displacement"),
        ({"at": [{}] * 4097}, "4096"),
        ({"at": [{}], "bounds": {"speed_rpm": [3000, 2000]}}, "least"),
        ({"at": [{}], "smoothing": 1}, "grid"),
        ({"at": [{}], "grid": {"power_kw": [10]}}, "one of the two"),
        ({"grid": {"power_kw": [20, 10]}}, "must rise"),
        ({"grid": {"speed_rpm": [2000]}, "fixed": {"speed_rpm": 2000}}, "once"),
        ({"at": [{}], "constraints": [{"model": "any"}]}, "min"),
    ],
)
def test_a_bad_request_names_its_cause(api, honda, body, word):
    optimize(api, honda, body).refused(422, word)
