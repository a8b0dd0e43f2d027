"""The map as JSON and CSV."""

import csv
import gzip
import io

import numpy as np
import pytest
from harness import EXAMPLES, HONDA
from synthetic_engine import FULL_LOAD, willans_points


@pytest.fixture(scope="module")
def honda(api):
    return api.train(api.upload(HONDA, displacement_l=1.498), method="gp")


@pytest.fixture(scope="module")
def doe(api):
    data = api.upload(EXAMPLES / "synthetic_doe_train.csv", inputs="all")
    return api.train(data, method="polynomial", validate=False)


def get_map(api, model, **query):
    return api.get(f"/v1/models/{model['id']}/map", **query)


def cells(body, name):
    return np.array(body[name], dtype=float)


def places(body):
    x, y = body["x"], body["y"]
    return [{x["name"]: a, y["name"]: b, **body["fixed"]} for b in y["values"] for a in x["values"]]


@pytest.mark.parametrize("load", ["torque_nm", "power_kw", "bmep_bar"])
def test_cells_are_the_predictions_masked_outside_the_data(api, honda, load):
    query = {"y": load, "nx": 47, "ny": 31, "intervals": "true"}
    masked, filled = (get_map(api, honda, **query, outside=way).expect(200).json for way in ("mask", "fill"))
    predicted = api.predict(honda, places(masked))
    inside = np.reshape([point["inside"] for point in predicted], (31, 47))
    assert 0.3 < inside.mean() < 1 and masked["inside"] == filled["inside"] == inside.tolist()
    for name in ("bsfc_g_kwh", "fuel_g_h", "bsfc_low_g_kwh", "bsfc_high_g_kwh"):
        expected = np.array([point[name] for point in predicted], dtype=float).reshape(31, 47)
        np.testing.assert_allclose(cells(filled, name), expected, rtol=1e-8)
        np.testing.assert_allclose(cells(masked, name), np.where(inside, expected, np.nan), rtol=1e-8)
    assert filled["best"] == masked["best"]
    assert masked["best"]["bsfc_g_kwh"] == pytest.approx(np.nanmin(cells(masked, "bsfc_g_kwh")))


def test_the_default_is_speed_by_load_over_the_measured_ranges(api, honda):
    body, points = get_map(api, honda).expect(200).json, np.genfromtxt(HONDA, delimiter=",", names=True)
    for axis, name in ((body["x"], "speed_rpm"), (body["y"], "torque_nm")):
        assert axis["name"] == name
        even = np.linspace(points[name].min(), points[name].max(), 50)
        np.testing.assert_allclose(axis["values"], even, atol=0.4 * (even[1] - even[0]))
    assert body["full_load"] is None and "bsfc_low_g_kwh" not in body


def test_a_map_wholly_outside_has_no_best_point(api, honda):
    body = get_map(api, honda, x_values="9000,9500", y_values="50").expect(200).json
    assert body["best"] is None and body["bsfc_g_kwh"] == [[None, None]]


def test_csv_holds_the_same_numbers(api, honda):
    query = {"x_values": "1500,2000,7000", "y_values": "50,100"}
    body = get_map(api, honda, **query).json
    head, *rows = csv.reader(
        io.StringIO(get_map(api, honda, **query, format="csv", quantity="fuel_g_h").text)
    )
    assert head[1:] == ["1500", "2000", "7000"] and [row[0] for row in rows] == ["50", "100"]
    assert [[float(cell) if cell else None for cell in row[1:]] for row in rows] == body["fuel_g_h"]
    long = list(csv.DictReader(io.StringIO(get_map(api, honda, **query, format="csv_long").text)))
    assert [{name: float(row[name]) for name in ("speed_rpm", "torque_nm")} for row in long] == places(body)
    assert [float(row["bsfc_g_kwh"] or "nan") for row in long] == pytest.approx(
        cells(body, "bsfc_g_kwh").ravel(), nan_ok=True, abs=0
    )


def test_downloads_have_a_name_an_etag_and_gzip(api, honda):
    for format in ("csv", "csv_long", "xlsx", "mat", "vmap", "dcm"):
        plain = get_map(api, honda, format=format).expect(200)
        assert f'.{format.removesuffix("_long")}"' in plain.headers["Content-Disposition"]
        get_map(api, honda, format=format, headers={"If-None-Match": plain.headers["ETag"]}).expect(304)
        packed = get_map(api, honda, format=format, headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(packed.body) == plain.body


def test_the_full_load_curve_is_in_the_maps_own_load(api):
    model = api.train(api.upload({"points": willans_points(), "full_load": FULL_LOAD}), method="polynomial")
    curve = get_map(api, model, y="power_kw").json["full_load"]
    assert curve["speed_rpm"] == [1000, 2500, 5000]
    assert curve["power_kw"] == pytest.approx([12.566, 52.360, 83.776], abs=1e-3)


def test_further_inputs_are_fixed_by_name(api, doe):
    fixed = {"bmep_bar": 8, "evc_deg": 350, "compression_ratio": 11.5}
    body = get_map(api, doe, x="spark_deg", y="ivo_deg", nx=5, ny=4, outside="fill", **fixed).expect(200).json
    assert body["fixed"] == fixed and fixed.items() <= body["best"].items()
    expected = [point["bsfc_g_kwh"] for point in api.predict(doe, places(body))]
    np.testing.assert_allclose(cells(body, "bsfc_g_kwh").ravel(), expected)
    get_map(api, doe, x="spark_deg", y="ivo_deg", bmep_bar=8, evc_deg=350).refused(422, "compression_ratio")
    curve = get_map(api, doe, ivo_deg=350, nx=7, **fixed).expect(200).json
    assert curve["x"]["name"] == "spark_deg" and curve["y"] is None and np.shape(curve["inside"]) == (1, 7)


def test_a_load_sweep_is_a_map_of_one_speed(api):
    model = api.train([point for point in willans_points() if point["speed_rpm"] == 2000])
    body = get_map(api, model, ny=6).expect(200).json
    assert body["x"] == {"name": "speed_rpm", "values": [2000]} and body["inside"] == [[True]] * 6


def test_another_target_has_its_own_name_and_no_fuel(api):
    points = [{**point, "exhaust_temp_c": 300 + 2 * point["torque_nm"]} for point in willans_points()]
    model = api.train(points, method="polynomial", target="exhaust_temp_c")
    body = get_map(api, model, x_values="2000", y_values="50,100").expect(200).json
    np.testing.assert_allclose(body["exhaust_temp_c"], [[400], [500]], rtol=1e-4)
    assert "fuel_g_h" not in body
    get_map(api, model, format="vmap").refused(422, "BSFC")
    get_map(api, model, baseline=api.train(points, method="knn")["id"]).refused(422, "exhaust_temp_c")


def test_a_baseline_shows_where_a_change_is_real(api):
    """The new calibration saves up to 5 % above 3000 r/min, and the old was measured from 1500 r/min."""
    old = api.train([point for point in willans_points() if point["speed_rpm"] >= 1500], method="gp")
    new = api.train(willans_points(scale=lambda n, t: 1 - 0.05 * (max(n - 3000, 0) / 2000) ** 2), method="gp")
    query = {"x_values": "1200,2000,5000", "y_values": "100"}
    body, before = (
        get_map(api, new, baseline=old["id"], **query).expect(200).json,
        get_map(api, old, **query).json,
    )
    difference = cells(body, "difference_g_kwh")
    np.testing.assert_allclose(difference, cells(body, "bsfc_g_kwh") - cells(before, "bsfc_g_kwh"), atol=1e-7)
    assert body["significant"] == [[None, False, True]]
    assert (
        body["difference_low_g_kwh"][0][2]
        < -0.05 * before["bsfc_g_kwh"][0][2]
        < body["difference_high_g_kwh"][0][2]
        < 0
    )


@pytest.mark.parametrize("validate, significant", [(True, [False, True]), (False, [None, None])])
def test_validation_errors_stand_in_for_a_missing_interval(api, validate, significant):
    old = api.train(willans_points(), method="delaunay", validate=validate)
    new = api.train(willans_points(scale=lambda n, t: 1 - 0.3 * (max(n - 3000, 0) / 2000) ** 2), method="gp")
    for model, baseline in (old, new), (new, old):
        body = get_map(api, model, baseline=baseline["id"], x_values="2000,5000", y_values="100").json
        assert body["significant"] == [significant]


@pytest.mark.parametrize(
    "query, word",
    [
        ({"x": "boost"}, "speed_rpm"),
        ({"x": "power_kw", "y": "torque_nm"}, "power_kw"),
        ({"speed_rpm": 2000, "torque_nm": 50}, "no input left"),
        ({"nx": 1}, "nx"),
        ({"nx": 2000, "ny": 2000}, "cells"),
        ({"nx": 5, "x_values": "1000,2000"}, "x_values"),
        ({"y_values": "50,50"}, "must rise"),
        ({"x_values": "-5,1000"}, "x_values"),
        ({"format": "pdf"}, "vmap"),
        ({"format": "csv", "quantity": "nox"}, "fuel_g_h"),
        ({"format": "dcm", "label": "two words"}, "identifier"),
        ({"format": "dcm", "y_values": "0,50"}, "fuel_g_h"),
        ({"format": "vfld"}, "full_load"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_bad_request_names_its_cause(api, honda, query, word):
    get_map(api, honda, **query).refused(422, word)
