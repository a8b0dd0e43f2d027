"""Names that state a unit, names that are the service's own too, and many names."""

import csv
import io
import json

import numpy as np
import pytest
from modelling import at, grid, residuals
from pytest import approx
from scipy.io import loadmat

NM_PER_LB_FT = 1.3558179483314004
OWN_NAMES = ["y", "x", "nx", "quantity", "format", "baseline", "inside", "feasible", "reason", "source"]


def strict(reply):
    """The body, which must have no key twice."""

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    return json.loads(reply.expect(200).text, object_pairs_hook=unique)


def test_a_name_may_state_its_unit_on_every_route(api, honda_model):
    route, torque = f"/v1/models/{honda_model['id']}", 80 * NM_PER_LB_FT
    bsfc = api.predict(honda_model, [at(2400, torque)])[0]["bsfc_g_kwh"]
    point = {"speed_rev_s": 40, "torque_lb_ft": 80}
    assert api.get(f"{route}/predict", **point, fuel_g_s=1).json["bsfc_g_kwh"] == approx(bsfc)
    for query in ({"torque_lb_ft": 80}, {"y": "torque_lb_ft", "y_values": "80"}):
        body = api.get(f"{route}/map", x_values="2400", **query).expect(200).json
        assert body["bsfc_g_kwh"] == [[approx(bsfc)]]
    for request in (
        {"at": [point]},
        {"at": [{}], "fixed": point},
        {"at": [{"speed_rpm": 2400}], "bounds": {"torque_lb_ft": [None, 80]}},
        {"grid": {name: [value] for name, value in point.items()}},
    ):
        (best,) = api.post(f"{route}/optimize", request).expect(200).json["points"]
        assert (best["torque_nm"], best["bsfc_g_kwh"]) == approx((torque, bsfc))
    assert api.post(f"{route}/cycle", "time_s\n0\n10\n", **point).json["bsfc_g_kwh"] == approx(bsfc)
    api.get(f"{route}/predict", **point, torque_nm=3).refused(422, "twice")
    api.post(f"{route}/cycle", "time_s,power_kw\n0,5\n10,5\n", **point).refused(422, "once")


@pytest.mark.parametrize("name", OWN_NAMES)
def test_an_input_may_have_one_of_our_names(api, name):
    points = [
        {**point, name: level, "bsfc_g_kwh": point["bsfc_g_kwh"] + (level - 2) ** 2}
        for point in grid(torques=[40, 80, 120, 160])
        for level in range(5)
    ]
    data = api.upload({"points": points, "inputs": ["speed_rpm", "torque_nm", name]})
    model = api.train(data, method="gp", validate=False)
    route, cell = f"/v1/models/{model['id']}", {"x_values": "2000", "y_values": "80"}
    expected = strict(api.get(f"{route}/predict", **at(2000, 80), **{name: 4}))["bsfc_g_kwh"]
    for spelling in (name, f"given_{name}"):
        body = strict(api.get(f"{route}/map", **cell, **{spelling: 4}))
        assert body["bsfc_g_kwh"] == [[approx(expected)]] and body["best"]["inside"] is True
    request = {"grid": {"speed_rpm": [2000], "torque_nm": [80]}}
    answer = strict(api.post(f"{route}/optimize", request))
    (point,) = answer["points"]
    assert point.get(f"given_{name}", point[name]) == approx(2, abs=0.1) and point["feasible"] is True
    assert api.predict(model, [point])[0]["bsfc_g_kwh"] == approx(point["bsfc_g_kwh"])
    header = next(csv.reader(io.StringIO(api.post(f"{route}/optimize", request, format="csv").text)))
    assert len(set(header)) == len(header)
    for reply in (
        api.post(f"{route}/optimize", request, format="mat"),
        api.get(f"{route}/map", x=name, speed_rpm=2000, format="mat"),
    ):
        assert "bsfc_g_kwh" in loadmat(io.BytesIO(reply.expect(200).body))


@pytest.mark.parametrize("name", ["y", "best", "feasible", "reason"])
def test_a_target_may_have_one_of_our_names(api, name):
    points = [{**point, name: point["torque_nm"] * 2} for point in grid()]
    route = f"/v1/models/{api.train(points, method='polynomial', target=name)['id']}"
    body = strict(api.get(f"{route}/map", x_values="2000", y_values="80"))
    assert body[body["target"]] == [[approx(160)]] and body["inside"] == [[True]]
    answer = strict(api.post(f"{route}/optimize", {"grid": {"torque_nm": [80]}}))
    assert list(answer["tables"].values())[1:] == [[[approx(160)]], [[True]]]
    api.get(f"{route}/map", format="mat").expect(200)


def test_residuals_and_a_long_map_show_an_input_that_has_one_of_their_names(api):
    points = [{**point, "error": 3 + level, "inside": level} for point in grid() for level in (0, 1)]
    model = api.train(points, method="knn", inputs=["speed_rpm", "torque_nm", "error", "inside"])
    for point in residuals(api, model):
        assert point["given_error"] == points[point["row"] - 1]["error"]
        assert point["error"] == approx(point["predicted"] - point["measured"])
    text = api.get(f"/v1/models/{model['id']}/map", format="csv_long", error=3, inside=0).expect(200).text
    assert {(row["given_inside"], row["error"]) for row in csv.DictReader(io.StringIO(text))} == {("0", "3")}


def test_a_benchmark_shows_an_input_that_has_one_of_its_names(api):
    points = [{**point, "measured": level} for point in grid() for level in (3, 4)]
    inputs = ["speed_rpm", "torque_nm", "measured"]
    request = {"inputs": inputs, "methods": ["knn", "idw"], "repeats": 1, "holdout": [0.2]}
    benchmark = api.job("/v1/benchmarks", {"dataset": api.upload(points)["id"], **request})
    text = api.get(f"/v1/benchmarks/{benchmark['id']}/predictions", format="csv").text
    rows = list(csv.DictReader(io.StringIO(text)))
    assert list(rows[0])[-3:] == ["speed_rpm", "torque_nm", "given_measured"]
    for row in rows:
        point = points[int(row["row"]) - 1]
        assert float(row["given_measured"]) == point["measured"]
        assert float(row["measured"]) == point["bsfc_g_kwh"]


def test_any_number_of_unused_columns_may_come_along(api):
    random = np.random.default_rng(0)
    points = [{**point, **{f"sensor_{k}": random.normal() for k in range(100)}} for point in grid()]
    model = api.train(points, method="knn", inputs=["speed_rpm", "torque_nm"], validate=False)
    route, extra = f"/v1/models/{model['id']}", {f"sensor_{k}": 0 for k in range(100)}
    api.get(f"{route}/map", **extra, nx=2, ny=2).expect(200)
    api.post(f"{route}/optimize", {"at": [{**extra, "bounds": {}}], "fixed": extra}).expect(200)
    api.get(f"{route}/map", **extra, sensor_100=0).refused(422, "sensor_100")
    api.post(f"{route}/optimize", {"at": [{"bsfc_g_kwh": 200}]}).refused(422, "bsfc_g_kwh")


def test_a_quantity_in_two_units_is_read_in_one(api, honda_model):
    route = f"/v1/models/{honda_model['id']}"
    point = {"speed_rev_s": 40, "torque_lb_ft": 80 / NM_PER_LB_FT, **at(2400, 80)}
    totals = api.post(f"{route}/cycle", [{"time_s": time, **point} for time in (0, 3600)]).expect(200).json
    assert totals["work_kwh"] == approx(2400 * 80 * np.pi / 30000)
    (chosen,) = api.post(f"{route}/suggest", {"count": 1, "candidates": [point]}).expect(200).json["points"]
    assert (chosen["speed_rpm"], chosen["torque_nm"]) == (2400, 80)


def test_the_end_of_an_unknown_unit_is_not_the_unit(api):
    points = [{**point, "soot_ug_kwh": point["torque_nm"], "air_m3_h": 3, "run_h": 1} for point in grid()]
    dataset = api.upload(points)
    units = {column["name"]: column["unit"] for column in dataset["columns"]}
    assert [units[name] for name in ("soot_ug_kwh", "air_m3_h", "run_h")] == [None, None, "h"]
    model = api.train(dataset, method="delaunay", targets="all", validate=False)
    modes = [at(2000, torque, weight=1) for torque in (60, 180)]
    totals = api.post(f"/v1/models/{model['id']}/optimize", {"at": modes}).expect(200).json["totals"]
    assert totals["soot_ug_kwh"] == approx(np.average([60, 180], weights=[60, 180]))


@pytest.mark.parametrize("name", ["row", "source_line", "excluded"])
def test_a_name_that_marks_rows_is_refused_with_the_way_out(api, name):
    points = [{**point, name: level} for point in grid() for level in (0, 1)]
    inputs = ["speed_rpm", "torque_nm", name]
    api.post("/v1/datasets", {"points": points, "inputs": inputs}).refused(422, name, "col.NAME")
    api.post("/v1/datasets", {"points": points, "settings": [name]}).refused(422, name, "col.NAME")
    request = {"dataset": api.upload(points)["id"], "inputs": inputs}
    api.post("/v1/models", request).refused(422, name, "col.NAME")
    renamed = api.upload({"points": points, "inputs": [*inputs[:2], "bank"], "col.bank": name})
    assert (renamed["inputs"], renamed["exclude"]) == (["speed_rpm", "torque_nm", "bank"], [])


def test_a_column_is_named_once_and_a_target_is_no_default_input(api):
    dataset = api.upload([{**point, "lag": level} for point in grid() for level in (3, 4)])["id"]
    api.post("/v1/models", {"dataset": dataset, "where": {"lag": 3, "Lag": 3}}).refused(422, "once")
    request = {"dataset": dataset, "preset": "partially_shared", "methods": ["knn"], "target": "lag"}
    assert api.job("/v1/benchmarks", request)["inputs"] == ["speed_rpm", "torque_nm"]
