"""One rule for negative torque, in every route and export."""

import io

import numpy as np
import pytest
import scipy.io
from harness import HONDA
from modelling import QUICK, at, bsfc_g_kwh, column, grid, train_quickly
from pytest import approx
from scipy.interpolate import RegularGridInterpolator
from synthetic_engine import friction_nm, fuel_g_h


@pytest.fixture(scope="module")
def loaded_only(api):
    return api.upload(grid(torques=range(10, 201, 20)))


def cycle_fuel_g(api, model, speeds, torques):
    points = [at(speed, torque, time_s=time) for time, (speed, torque) in enumerate(zip(speeds, torques))]
    return api.post(f"/v1/models/{model['id']}/cycle", {"points": points}).expect(200).json["fuel_g"]


@pytest.mark.parametrize("method", QUICK)
def test_fuel_is_continuous_at_zero_torque(api, loaded_only, method):
    model = train_quickly(api, loaded_only, method)
    fuel = column(api.predict(model, [at(2000, torque) for torque in (0.01, 0, -0.01, -5, -40)]), "fuel_g_h")
    assert fuel[:3] == approx(fuel[1], rel=0.002)
    assert fuel[2] > fuel[3] > fuel[4] == 0


@pytest.mark.parametrize("method", ["auto", "delaunay", "rf", "kriging"])
def test_a_model_of_fuel_flow_obeys_the_same_rule(api, loaded_only, method):
    points = [at(2000, torque) for torque in (5, 0.01, 0, -0.01, -5, -40)] + [at(0, 0)]
    expected = column(api.predict(train_quickly(api, loaded_only, method), points), "fuel_g_h")
    answers = api.predict(train_quickly(api, loaded_only, method, target="fuel_g_h"), points)
    fuel = column(answers, "fuel_g_h")
    assert fuel[1:] == approx(expected[1:], rel=0.002) and fuel[0] > fuel[1] > fuel[4] > fuel[5] == 0
    if method == "auto":
        assert answers[4]["fuel_g_h_low"] < fuel_g_h(2000, -5) < answers[4]["fuel_g_h_high"]


@pytest.mark.parametrize("target, per_rpm", [("fuel_l_h", 0), ("fuel_mg_stroke", 1)])
def test_so_does_fuel_in_any_unit_and_beside_another_response(api, target, per_rpm):
    def amount(speed, torque):
        return fuel_g_h(speed, torque) / 750 * (1e5 / speed) ** per_rpm

    rows = [
        {
            **point,
            target: amount(point["speed_rpm"], point["torque_nm"]),
            "oil_c": 80 + point["torque_nm"] / 9,
        }
        for point in grid(torques=range(10, 201, 20))
    ]
    model = api.train(rows, targets=["oil_c", target], validate=False)
    fuel = column(api.predict(model, [at(2000, torque) for torque in (95, 0, -5, -40)]), target)
    assert fuel == approx([amount(2000, torque) for torque in (95, 0, -5, -40)], rel=0.06)


def test_a_cycle_burns_the_same_by_fuel_flow_as_by_bsfc(api, loaded_only):
    cycle = {"points": [at(2000, torque, time_s=time) for time, torque in enumerate(range(-60, 60, 7))]}
    of_bsfc, of_flow = (
        api.post(f"/v1/models/{train_quickly(api, loaded_only, 'gp', target=target)['id']}/cycle", cycle).json
        for target in ("bsfc_g_kwh", "fuel_g_h")
    )
    assert of_flow["fuel_g"] == approx(of_bsfc["fuel_g"], rel=1e-3) and of_flow["motoring_is_estimate"]


def test_the_estimate_is_near_the_true_friction(api, loaded_only):
    model = api.train(loaded_only)
    for speed in (1000, 2500, 4000):
        (answer,) = api.predict(model, [at(speed, -friction_nm(speed) / 2)])
        assert answer["fuel_g_h"] == approx(fuel_g_h(speed, -friction_nm(speed) / 2), rel=0.2)
        assert not answer["inside"]


def test_noise_at_idle_costs_no_fuel(api):
    model, speeds = api.train(HONDA), [750] * 600
    noisy = cycle_fuel_g(api, model, speeds, np.random.default_rng(0).normal(0, 0.5, 600))
    assert noisy == approx(cycle_fuel_g(api, model, speeds, [0] * 600), rel=0.01)


def test_a_table_burns_what_the_cycle_does(api):
    model, time = api.train(HONDA), np.arange(1800)
    speeds = 2200 + 1100 * np.sin(time / 37) * np.cos(time / 101)
    torques = 30 + 45 * np.sin(time / 11) + 25 * np.sin(time / 53)
    mat = scipy.io.loadmat(io.BytesIO(api.get(f"/v1/models/{model['id']}/map", format="mat").body))
    axes = mat["speed_rpm"].ravel(), mat["torque_nm"].ravel()
    flow = RegularGridInterpolator(axes, mat["fuel_g_s"])((speeds, np.maximum(torques, axes[1][0])))
    assert (flow[1:] + flow[:-1]).sum() / 2 == approx(cycle_fuel_g(api, model, speeds, torques), rel=0.003)


def test_an_idle_row_just_below_zero_is_no_motoring_curve(api):
    idle = [at(1000, torque, fuel_g_h=fuel_g_h(1000, 0)) for torque in (-0.3, 0.2)]
    loaded = [at(n, t, fuel_g_h=fuel_g_h(n, t)) for n in range(1000, 4001, 500) for t in range(10, 201, 20)]
    (answer,) = api.predict(api.train([*idle, *loaded]), [at(4000, -16)])
    assert answer["fuel_g_h"] == approx(fuel_g_h(4000, -16), rel=0.3)


@pytest.mark.parametrize("method", ["auto", "delaunay"])
def test_a_model_of_efficiency_falls_to_zero_with_the_load(api, method):
    def efficiency_pct(speed, torque):
        return 360000 / 42.7 / bsfc_g_kwh(speed, torque)

    rows = [
        {**point, "efficiency_pct": efficiency_pct(point["speed_rpm"], point["torque_nm"])}
        for point in grid(torques=range(20, 201, 20))
    ]
    model = train_quickly(api, rows, method, target="efficiency_pct")
    loads = (100, 20, 10, 2, 0.01)
    answers = api.predict(model, [at(2000, torque) for torque in (*loads, 0, -10)] + [at(0, 50)])
    expected = [efficiency_pct(2000, torque) for torque in loads]
    assert column(answers, "efficiency_pct") == approx([*expected, 0, 0, 0], rel=0.05)
    if method == "auto":
        assert answers[3]["efficiency_pct_low"] < expected[3] < answers[3]["efficiency_pct_high"]


def test_a_plan_takes_an_efficiency_as_its_fit_will_and_not_for_fuel(api):
    def expected_errors(target):
        rows = [
            {**point, target: 8400 / bsfc_g_kwh(point["speed_rpm"], point["torque_nm"])}
            for point in grid(torques=range(20, 201, 20))
        ]
        prior = train_quickly(api, rows, "auto", target=target)
        plan = api.post("/v1/plans", {"count": 3, "prior": prior["id"]}).expect(200).json
        return column(plan["points"], "expected_mape_pct")

    assert expected_errors("efficiency_pct") == approx(expected_errors("score"), rel=0.05)
