"""Faults that other tools are known for, and the physics that every method must obey."""

import math

import numpy as np
import pytest
from modelling import QUICK, at, bsfc_g_kwh, column, fuel_g_h, grid, measured, residuals, train_quickly
from pytest import approx
from synthetic_engine import friction_nm

every_method = pytest.mark.parametrize("method", QUICK)


@pytest.fixture(scope="module")
def upload(api):
    """Uploads a test's points once for all methods."""
    known = {}

    def once(points, **options):
        key = repr((points, options))
        if key not in known:
            known[key] = api.upload({"points": points, **options})
        return known[key]

    return once


def test_every_method_is_tested_here(api):
    assert [method["name"] for method in api.get("/v1/methods").json["items"]] == list(QUICK)


@every_method
def test_beyond_the_hull_is_finite_possible_and_outside(api, upload, method):
    model = train_quickly(api, upload(grid()), method)
    far = [at(speed, torque) for speed in (300, 4500, 1e5) for torque in (0.01, 10, 300, 1e6)]
    for prediction in api.predict(model, far):
        assert prediction["inside"] is False and prediction["fuel_g_h"] > 0
        assert 3600 / (prediction["bsfc_g_kwh"] * 42.7) < 0.5501


@every_method
def test_the_edge_of_the_hull_is_inside(api, upload, method):
    points = [measured(1000, 100), measured(2000, 171.3), *grid(range(1000, 2001, 250), (30, 50, 70, 90))]
    model = train_quickly(api, upload(points), method)
    answers = api.predict(model, [at(1200, 116), at(1200, 114.26), *points])
    assert [answer["inside"] for answer in answers] == [False] + [True] * (1 + len(points))


@every_method
@pytest.mark.parametrize("inputs", [None, ["speed_rpm", "torque_nm"]])
def test_a_load_sweep_at_one_speed(api, upload, method, inputs):
    model = train_quickly(api, upload(grid([2000], range(40, 201, 10))), method, inputs=inputs)
    here, elsewhere = api.predict(model, [at(2000, 105), at(3000, 105)])
    assert here["inside"] and not elsewhere["inside"]
    assert here["bsfc_g_kwh"] == approx(bsfc_g_kwh(2000, 105), rel=0.02)
    assert here["fuel_g_h"] == approx(fuel_g_h(2000, 105), rel=0.02)


@every_method
@pytest.mark.parametrize("bend", [0, 25e-6])
def test_a_full_load_pull_gives_no_map(api, upload, method, bend):
    points = [measured(n, 150 + n / 50 - bend * (n - 3000) ** 2) for n in range(1000, 5001, 250)]
    model = train_quickly(api, upload(points), method)
    assert any("lie on a line" in warning for warning in model["warnings"])
    answers = api.predict(model, [at(3000, 180), at(3000, 230), *points])
    assert [answer["inside"] for answer in answers] == [False, False] + [True] * len(points)


@every_method
@pytest.mark.parametrize("second_speed", [2000, 2000.001])
def test_repeats_are_averaged_and_held_out_together(api, upload, method, second_speed):
    scale = 252 / bsfc_g_kwh(2000, 100)
    smooth = [measured(n, t, scale) for n in range(1000, 3001, 250) for t in range(60, 141, 10)]
    points = [at(2000, 100, bsfc_g_kwh=250), at(second_speed, 100, bsfc_g_kwh=254)]
    points += [point for point in smooth if (point["speed_rpm"], point["torque_nm"]) != (2000, 100)]
    model = train_quickly(api, upload(points), method, validate=True)
    assert api.predict(model, [at(2000, 100)])[0]["bsfc_g_kwh"] == approx(252, abs=1.5)
    first, second = residuals(api, model)[:2]
    assert first["predicted"] == approx(second["predicted"], abs=1)


@every_method
def test_units_do_not_change_the_predictions(api, upload, method):
    random = np.random.default_rng(1)
    points = [measured(*random.uniform((1000, 40), (4000, 200))) for _ in range(40)]
    imperial = [
        {
            "speed_rad_s": point["speed_rpm"] * math.pi / 30,
            "torque_lb_ft": point["torque_nm"] / 1.3558179483314004,
            "bsfc_g_kwh": point["bsfc_g_kwh"],
        }
        for point in points
    ]
    probes = [at(*random.uniform((1500, 60), (3500, 180))) for _ in range(20)]
    answers = [api.predict(train_quickly(api, upload(data), method), probes) for data in (points, imperial)]
    assert column(answers[0], "bsfc_g_kwh") == approx(column(answers[1], "bsfc_g_kwh"), rel=1e-4)


def test_bsfc_does_not_run_away_near_zero_load(api):
    model = api.train([at(2000, torque, fuel_g_h=600 + 42 * torque) for torque in (2, 20, 50, 90, 140)])
    light, idle = api.predict(model, [at(2000, 11), at(2000, 0)])
    assert light["bsfc_g_kwh"] == approx(461, rel=0.005)
    assert idle["bsfc_g_kwh"] is None and idle["fuel_g_h"] == approx(600, rel=0.01)
    assert model["validation"]["rows"] == 5


@pytest.fixture(scope="module")
def logged(api):
    random = np.random.default_rng(2)
    points = grid(range(1000, 4601, 400), range(40, 221, 20)) * 500
    lines = [
        f"{p['speed_rpm']},{p['torque_nm']},{p['bsfc_g_kwh'] * random.normal(1, 0.01):.2f}" for p in points
    ]
    return api.upload("speed_rpm,torque_nm,bsfc_g_kwh\n" + "\n".join(lines))


@pytest.mark.parametrize("method", [name for name in QUICK if name not in ("mlp", "psnn")])
def test_many_samples_of_few_points(api, logged, method):
    model = train_quickly(api, logged, method)
    assert api.predict(model, [at(2200, 120)])[0]["bsfc_g_kwh"] == approx(bsfc_g_kwh(2200, 120), rel=0.015)


@every_method
def test_noise_is_called_no_better_than_the_mean(api, upload, method):
    random = np.random.default_rng(3)
    points = [{**point, "bsfc_g_kwh": random.normal(280, 25)} for point in grid()]
    model = train_quickly(api, upload(points), method, validate=True)
    assert any("no better than the mean" in warning for warning in model["warnings"])


def test_one_seed_gives_the_same_bits_with_any_workers_and_after_a_restart(new_service):
    probes = [at(1234, 56), at(3456, 178), at(9000, 5)]
    service = new_service("--workers=1").start()
    dataset = service.api.upload(grid(noise=0.005))

    def train_all():
        return [train_quickly(service.api, dataset, method, seed=5, validate=True) for method in QUICK]

    def outcome(models):
        return [(model["validation"], service.api.predict(model, probes)) for model in models]

    models = train_all()
    expected = outcome(models)
    service.stop()
    service.flags = ["--workers=8"]
    service.start()
    assert outcome(models) == expected
    assert outcome(train_all()) == expected


@every_method
def test_idle_and_overrun_are_estimated(api, upload, method):
    model = train_quickly(api, upload(grid()), method)
    answers = api.predict(model, [at(2000, 40), at(2000, 20), at(2000, 0), at(2000, -40), at(0, 0)])
    fuel = column(answers, "fuel_g_h")
    assert fuel[0] > fuel[1] > fuel[2] == approx(fuel_g_h(2000, 0), rel=0.5 if method == "delaunay" else 0.25)
    assert list(fuel[3:]) == [0, 0]
    assert [answer["bsfc_g_kwh"] for answer in answers[2:]] == [None] * 3


def with_fuel(torques):
    return [at(n, t, fuel_g_h=fuel_g_h(n, t)) for n in range(1000, 4001, 500) for t in torques]


@every_method
@pytest.mark.parametrize("source", ["rows", "curve"])
def test_fuel_falls_to_zero_at_the_motoring_curve(api, upload, method, source):
    points, curve = with_fuel(range(0, 201, 25)), [at(n, -friction_nm(n)) for n in range(1000, 4001, 500)]
    if source == "rows":
        dataset = upload(points + [{**point, "fuel_g_h": 0} for point in curve])
    else:
        dataset = upload(points, motoring=curve)
    answers = api.predict(train_quickly(api, dataset, method), [at(2000, t) for t in (0, -8.5, -17, -60)])
    assert column(answers, "fuel_g_h") == approx(np.array([1, 0.5, 0, 0]) * fuel_g_h(2000, 0), rel=0.01)
    assert answers[0]["inside"] and answers[1]["inside"] == (source == "rows")


@every_method
def test_no_load_written_as_a_hundredth_changes_nothing(api, upload, method):
    exact, written = (
        train_quickly(api, upload(with_fuel([zero, *range(25, 201, 25)])), method, validate=True)
        for zero in (0, 0.01)
    )
    assert written["validation"]["rows"] == exact["validation"]["rows"] == 7 * 8
    assert written["validation"]["rmse"] == approx(exact["validation"]["rmse"], rel=0.05, abs=0.05)
    probes = [at(2250, torque) for torque in (0, 10, 35, 110)]
    fuel = [column(api.predict(model, probes), "fuel_g_h") for model in (exact, written)]
    assert fuel[0] == approx(fuel[1], rel=0.003)


@every_method
def test_a_mistyped_point_is_named(api, upload, method):
    points = grid(noise=0.003)
    points[30]["bsfc_g_kwh"] *= 1.3
    model = train_quickly(api, upload(points), method, validate=True)
    assert model["validation"]["outliers"] == [31]
    assert [point["row"] for point in residuals(api, model) if point["outlier"]] == [31]
