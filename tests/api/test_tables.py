"""Breakpoints, a table's error, and what downloads say of themselves."""

import io
import json
import re
import resource

import numpy as np
import openpyxl
import pytest
from dcm import read_dcm
from driving import AGREEMENT, HOSTILE, Drive, download, train
from harness import HONDA
from scipy.interpolate import RegularGridInterpolator
from scipy.io import loadmat
from synthetic_engine import FULL_LOAD, fuel_g_h, willans_points


@pytest.fixture(scope="module")
def honda_auto(api):
    return train(api, "honda")


@pytest.fixture(scope="module")
def synthetic(api):
    return train(api, "synthetic")


def errors_pct(api, model, x, y, cells, name="fuel_g_h"):
    """Of a table, by SciPy, at random points of the measured region under load."""
    at = np.random.default_rng(0).uniform([max(y[0], 0), x[0]], [y[-1], x[-1]], (4000, 2))
    points = api.predict(model, [{"speed_rpm": n, "torque_nm": t} for t, n in at])
    truth, inside = (np.array([point[key] for point in points]) for key in (name, "inside"))
    return 100 * abs(RegularGridInterpolator((y, x), np.array(cells))(at) / truth - 1)[inside]


def map_errors_pct(api, model, body):
    return errors_pct(api, model, body["x"]["values"], body["y"]["values"], body["fuel_g_h"])


@pytest.mark.parametrize("query", [{}, {"nx": 2, "ny": 3}, {"nx": 12, "ny": 7, "y": "power_kw"}, {"nx": 400}])
def test_default_breakpoints_are_round_and_span_the_data(api, honda_auto, query):
    body = download(api, honda_auto, "json", **query).json
    for axis, count in ((body["x"], query.get("nx", 50)), (body["y"], query.get("ny", 50))):
        values = np.array(axis["values"])
        assert len(values) == count and all(float(f"{value:.4g}") == value for value in values)
        np.testing.assert_allclose(np.diff(values), np.ptp(values) / (count - 1), rtol=0.26)
    assert np.array(body["inside"])[:, [0, -1]].any(axis=0).all() or query.get("ny", 50) < 50


def test_the_stated_error_is_that_of_interpolating(api, honda_auto):
    body = download(api, honda_auto, "json", nx=12, ny=12, outside="fill").json
    errors, stated = map_errors_pct(api, honda_auto, body), body["table_error_pct"]
    assert stated["mean"] == pytest.approx(errors.mean(), rel=0.15)
    assert stated["max"] == pytest.approx(errors.max(), rel=0.4)
    assert download(api, honda_auto, "json", nx=12, ny=12).json["table_error_pct"] == pytest.approx(stated)
    assert download(api, honda_auto, "json", x_values="9000,9500").json["table_error_pct"] is None


def test_the_stated_error_does_not_depend_on_earlier_requests(api):
    points = [
        {**point, "spark_deg": spark, "fuel_g_h": point["fuel_g_h"] + 10 * spark}
        for point in willans_points()
        for spark in (10, 20, 30)
    ]
    model = api.train(points, method="knn", inputs=["speed_rpm", "torque_nm", "spark_deg"], validate=False)
    queries = [
        {"spark_deg": 10},
        {"spark_deg": 20},
        {"spark_deg": 20, "x_values": "1500,2000,3000"},
        {"spark_deg": 20, "x_values": "1500,2000,3000", "y": "power_kw"},
        {"torque_nm": 20, "x_values": "1500,2000,3000"},
    ]

    def stated(query):
        return download(api, model, "json", ny=4, **query).json["table_error_pct"]["mean"]

    first = [stated(query) for query in queries]
    assert len(set(first)) == len(first)
    for query, error in reversed(list(zip(queries, first))):
        assert stated(query) == stated(query) == error
    download(api, model, "dcm", ny=4, **queries[0])
    assert stated(queries[0]) == first[0]


def test_the_best_table_errs_far_less(api, honda_auto):
    even, best = (
        download(api, honda_auto, "json", nx=12, ny=12, outside="fill", breakpoints=kind).json
        for kind in ("even", "best")
    )
    errors = map_errors_pct(api, honda_auto, best)
    assert errors.mean() < 0.4 * map_errors_pct(api, honda_auto, even).mean()
    assert best["table_error_pct"]["mean"] == pytest.approx(errors.mean(), rel=0.15)
    speed, torque = np.meshgrid(best["x"]["values"], best["y"]["values"])
    assert speed.shape == (12, 12) and (speed % 1 == 0).all()
    loaded = torque > 0
    fuel = np.array(best["bsfc_g_kwh"], dtype=float) * speed * torque * np.pi / 30000
    np.testing.assert_allclose(fuel[loaded], np.array(best["fuel_g_h"])[loaded])


def test_the_best_table_on_the_reference_maps(api, reference_data):
    for path in sorted((reference_data / "maps").glob("*.csv")):
        model = api.train(path.read_bytes(), validate=False)
        even, best = (
            download(api, model, "json", nx=12, ny=12, y="torque_nm", outside="fill", breakpoints=kind).json
            for kind in ("even", "best")
        )
        ratio = map_errors_pct(api, model, best).mean() / map_errors_pct(api, model, even).mean()
        print(f"{path.stem}: {ratio:.2f}")
        assert ratio <= 0.4


def test_a_best_dcm_is_fitted_for_its_own_quantity_at_given_speeds(api, honda_auto):
    means = []
    for kind in ("even", "best"):
        query = {"x_values": "1000,1500,2000,3000,4000", "ny": 8, "breakpoints": kind, "label": "Kf.be[1]"}
        text = download(api, honda_auto, "dcm", **query).text
        table = read_dcm(text)["Kf.be[1]"]
        assert table["x"] == [1000, 1500, 2000, 3000, 4000] and max(map(len, text.splitlines())) <= 132
        means.append(
            errors_pct(api, honda_auto, table["x"], table["y"], table["values"], "bsfc_g_kwh").mean()
        )
        assert float(re.search(r"([\d.]+) % on average", text)[1]) == pytest.approx(means[-1], rel=0.3)
    assert means[1] < 0.4 * means[0]


def test_a_best_table_for_a_simulator_keeps_idle_and_overrun(api, synthetic):
    mat = loadmat(
        io.BytesIO(download(api, synthetic, "mat", nx=16, ny=16, breakpoints="best").body), squeeze_me=True
    )
    assert 0 in mat["torque_nm"] and (mat["fuel_g_h"] >= 0).all()
    drive, table = Drive(api, synthetic), RegularGridInterpolator(
        (mat["speed_rpm"], mat["torque_nm"]), mat["fuel_g_h"]
    )
    at = drive.speed.clip(1000), drive.torque.clip(mat["torque_nm"][0])
    drive.check("best 16 × 16", table(at) * drive.running)


@pytest.mark.parametrize("method", ["auto", "rf", "knn", "idw", "kriging", "polynomial", "delaunay"])
def test_a_table_agrees_at_light_load_and_below_the_measured_speeds(api, method):
    model = api.train(HONDA.read_bytes(), method=method, validate=False)
    mat = loadmat(io.BytesIO(download(api, model, "mat").body), squeeze_me=True)
    table = RegularGridInterpolator((mat["speed_rpm"], mat["torque_nm"]), mat["fuel_g_h"])
    for top_nm, idle_rpm in [(20, 1000), (40, 650), (170, 750)]:
        drive = Drive(api, model, top_nm, idle_rpm)
        at = drive.speed.clip(mat["speed_rpm"][0]), drive.torque.clip(mat["torque_nm"][0])
        drive.check(method, table(at) * drive.running)


@pytest.mark.parametrize("method", ["rf", "knn", "idw", "polynomial"])
def test_a_table_is_right_on_average_where_the_model_has_steps_and_kinks(api, method):
    model = api.train(HONDA.read_bytes(), method=method, validate=False)

    def table(**query):
        mat = loadmat(io.BytesIO(download(api, model, "mat", **query).body), squeeze_me=True)
        return RegularGridInterpolator((mat["speed_rpm"], mat["torque_nm"]), mat["fuel_g_h"]), mat["source"]

    def predicted(points):
        asked = [{"speed_rpm": speed, "torque_nm": torque} for speed, torque in points]
        return np.array([point["fuel_g_h"] for point in api.predict(model, asked)])

    (default, note), (asked_for, _) = table(), table(nx=50)
    light = np.random.default_rng(1).uniform([800, 0], [1500, 8], (3000, 2))
    assert default(light).sum() == pytest.approx(predicted(light).sum(), rel=AGREEMENT)
    assert "cells are fitted" in note
    idle, loaded = [(1000, 0)], [(1000, asked_for.grid[1][20])]
    assert default(idle) == pytest.approx(predicted(idle))
    assert asked_for(loaded) == pytest.approx(predicted(loaded))


@pytest.mark.parametrize("nx, first", [(2, 1000), (3, 300), (50, 300), (2000, 300)])
def test_a_simulators_speeds_hold_idle(api, honda_auto, nx, first):
    speed = loadmat(io.BytesIO(download(api, honda_auto, "mat", nx=nx, ny=3).body))["speed_rpm"][0]
    assert len(speed) == nx and (np.diff(speed) > 0).all()
    assert (speed[0], speed[-1]) == (first, 5000) and 1000 in speed


@pytest.mark.parametrize("ny", [35, 50, 2000])
def test_a_simulators_torques_are_round_and_rise(api, honda_auto, ny):
    torque = loadmat(io.BytesIO(download(api, honda_auto, "mat", nx=2, ny=ny).body))["torque_nm"][0]
    assert len(torque) == ny and (np.diff(torque) > 0).all() and 0 in torque
    assert ny > 50 or all(float(f"{value:.4g}") == value for value in torque)


@pytest.mark.parametrize("query", [{"nx": 65}, {"format": "vfld"}, {"format": "csv", "quantity": "inside"}])
def test_best_is_refused_where_it_means_nothing(api, synthetic, query):
    api.get(f"/v1/models/{synthetic['id']}/map", breakpoints="best", **query).refused(422, "best breakpoints")


def test_the_mat_file_does_not_depend_on_its_axes(api, honda_auto):
    coarse, fine, power = (
        loadmat(
            io.BytesIO(download(api, honda_auto, "mat", x_values="1000,2000,3000", **query).body),
            squeeze_me=True,
        )
        for query in ({"ny": 4}, {"ny": 90}, {"ny": 90, "y": "power_kw"})
    )
    assert coarse["fc_max_trq"].tolist() == fine["fc_max_trq"].tolist() == power["fc_max_trq"].tolist()
    assert set(power) == set(fine) | {"power_kw"} and power["fc_map_trq"][0] == 0
    (point,) = api.predict(honda_auto, [{"speed_rpm": 2000, "torque_nm": power["fc_map_trq"][30]}])
    assert power["fc_fuel_map"][1, 30] * 3600 == pytest.approx(point["fuel_g_h"])
    assert (
        (power["fc_ct_trq"] < 0).all()
        and power["fc_fuel_lhv"] == 42700
        and "estimated" in str(power["source"])
    )


def read_script(text, owner=""):
    found = re.findall(rf"^{owner}([\w.]+) = \[([-+\d.e;\s]*)\];$", text, re.M)
    return {name: np.array([row.split() for row in rows.split(";")], dtype=float) for name, rows in found}


def test_the_scripts_hold_the_mat_files_variables(api, synthetic):
    axes = {"nx": 7, "y_values": "-30,0,50,200"}
    mat = loadmat(io.BytesIO(download(api, synthetic, "mat", **axes).body))
    advisor, alpha = (download(api, synthetic, format, **axes) for format in ("m", "alpha"))
    for name in ("fc_map_spd", "fc_map_trq", "fc_fuel_map", "fc_max_trq", "fc_ct_trq", "fc_fuel_lhv"):
        np.testing.assert_array_equal(read_script(advisor.text)[name], mat[name])
    engine = read_script(alpha.text, r"engine\.")
    for name in mat["engine"].dtype.names:
        np.testing.assert_array_equal(engine[name], mat["engine"][name].item())
    assert engine["closed_throttle_torque_Nm"].shape == (7, 1) and engine["fuel.energy_density_MJpkg"] == 42.7
    for reply in (advisor, alpha):
        assert "% Speeds below 1000 r/min were not measured" in reply.text
        assert re.search(r'filename="[A-Za-z]\w{0,62}\.m"$', reply.headers["Content-Disposition"], re.A)


@pytest.mark.parametrize("top, end, accepted", [(4000, 4200, True), (4900, 5000, True), (5000, 5250, False)])
def test_a_vfld_runs_out_and_has_both_curves_speeds(api, top, end, accepted):
    data = {
        "points": willans_points(),
        "full_load": [*FULL_LOAD[:2], {"speed_rpm": top, "torque_nm": 160}],
        "motoring": [
            {"speed_rpm": n, "torque_nm": t} for n, t in [(1000, -14), (1700, -15), (3300, -25), (6000, -30)]
        ],
        "idle_rpm": 800,
    }
    model = api.train(api.upload(data), method="gp", validate=False)
    curve, fuel = (download(api, model, format).text for format in ("vfld", "vmap"))
    speed, torque, drag = np.loadtxt(io.StringIO(curve), delimiter=",", skiprows=1).T
    assert speed.tolist() == [800, 1000, 1700, 2500, 3300, top, end] and torque[-2:].tolist() == [160, 0]
    assert drag[[2, 4]].tolist() == [-15, -25] and "N95h" in curve and "idle" in curve
    assert np.loadtxt(io.StringIO(fuel), delimiter=",", skiprows=1)[:, 0].max() >= end
    assert [("VECTO will not take" not in text) for text in (curve, fuel)] == [accepted] * 2


def test_fastsim_follows_the_best_operating_line(api, synthetic):
    body = json.loads(download(api, synthetic, "fastsim").body)
    speed = np.linspace(1000, 5000, 2001)
    top_kw = np.interp(speed, [1000, 2500, 5000], [120, 200, 160]) * speed * np.pi / 30000
    assert body["fc_max_kw"] == pytest.approx(top_kw.max()) and body["fc_eff_map"][0] == 0
    assert body["fc_pwr_out_perc"] == [0, 0.005, 0.015, 0.04, 0.06, 0.1, 0.14, 0.2, 0.4, 0.6, 0.8, 1]
    for share, efficiency in list(zip(body["fc_pwr_out_perc"], body["fc_eff_map"]))[1:]:
        power = share * top_kw.max()
        least = fuel_g_h(speed, power * 30000 / np.pi / speed)[top_kw >= power].min()
        assert efficiency == pytest.approx(3600 * power / (least * 42.7), rel=0.01)


def test_each_download_has_a_name_of_its_own(api, honda_auto, synthetic):
    queries = [{}, {"quantity": "fuel_g_h"}, {"speed_rpm": 2000}, {"torque_nm": 2.5}, {"torque_nm": -2.5}]
    replies = [
        download(api, honda_auto, "csv", **query) for query in [*queries, {"baseline": synthetic["id"]}]
    ]
    names = [re.search('filename="(.*?)"', reply.headers["Content-Disposition"])[1] for reply in replies]
    assert len(set(names)) == len(names) and all(name.startswith("Honda_") for name in names)
    assert names[2].endswith("_bsfc_g_kwh_speed_rpm_2000.csv")


def test_a_workbook_marks_excluded_points_and_holds_intervals(api):
    model = api.train(api.upload({"name": HOSTILE, "points": willans_points()}), method="gp", exclude=[3, 7])
    book = openpyxl.load_workbook(
        io.BytesIO(download(api, model, "xlsx", intervals="true", nx=30, ny=5).body)
    )
    head, *rows = book["Points"].values
    assert [number for number, row in enumerate(rows, 1) if row[head.index("excluded")]] == [3, 7]
    low, value, high = (book[name]["AB3"].value for name in ("Low", "Map", "High"))
    facts = dict(book["Model"].values)
    assert low < value < high and facts["dataset_name"] == HOSTILE.replace("\ufffe", "\ufffd")
    assert facts["bsfcd_version"] == download(api, model, "json").json["version"]


def test_a_workbook_needs_no_files(new_service):
    """Under this limit no file can hold a sheet, as on a full disk."""
    service = new_service().start()
    model = service.api.train(willans_points(), method="knn")
    whole = download(service.api, model, "xlsx").body
    limits = resource.prlimit(
        service.process.pid,
        resource.RLIMIT_FSIZE,
        (service.log_path.stat().st_size + 2000, resource.RLIM_INFINITY),
    )
    assert download(service.api, model, "xlsx").body == whole
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, limits)
    assert openpyxl.load_workbook(io.BytesIO(whole))["Map"].max_row == 51


@pytest.mark.parametrize("name", ["y", "source", "target"])
def test_a_response_may_have_one_of_our_names(api, name):
    model = api.train([{**point, name: point["torque_nm"] + 500} for point in willans_points()], target=name)

    def distinct(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    body = json.loads(
        download(api, model, "json", nx=3, ny=4, outside="fill").body, object_pairs_hook=distinct
    )
    assert np.min(body[body["target"]]) > 400 and body["y"]["name"] == "torque_nm"
    mat = loadmat(io.BytesIO(download(api, model, "mat", nx=3, ny=4).body))
    assert mat["inside"].max() == 1 and any(np.shape(v) == (3, 4) and np.min(v) > 400 for v in mat.values())


def test_a_workbook_marks_what_the_data_set_excludes_too(api):
    revised = api.upload({"revises": api.upload(willans_points())["id"], "exclude": [5]})
    model = api.train(revised, method="knn", exclude=[9])
    head, *rows = openpyxl.load_workbook(io.BytesIO(download(api, model, "xlsx").body))["Points"].values
    assert [name for name in head if name.startswith("excluded")] == ["excluded"]
    assert [number for number, row in enumerate(rows, 1) if row[head.index("excluded")]] == [5, 9]


def test_a_model_without_its_data_set_exports_the_same(api, synthetic):
    copy = api.job("/v1/models", api.get(f"/v1/models/{synthetic['id']}/file").body)
    for format in ("html", "dcm", "fmu", "mat", "m", "alpha", "vmap", "vfld", "fastsim"):
        assert download(api, copy, format, nx=4, ny=4).body
    first, second = (download(api, model, "c").text.split(" */\n", 1)[1] for model in (synthetic, copy))
    assert first == second
    points = openpyxl.load_workbook(io.BytesIO(download(api, copy, "xlsx").body))["Points"]
    assert points.max_row > len(willans_points())


@pytest.mark.parametrize("format", ["m", "fastsim"])
def test_several_heating_values_make_no_efficiency(api, format):
    points = [{**point, "fuel_lhv_mj_kg": 40 + row % 2} for row, point in enumerate(willans_points())]
    model = api.train(points, method="knn", where={"fuel_lhv_mj_kg": [40, 41]})
    api.get(f"/v1/models/{model['id']}/map", format=format).refused(422, "heating value")
