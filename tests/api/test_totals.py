"""Held samples, weighted modes, other responses' totals, and whether a saving is real."""

import numpy as np
import pytest
from harness import PROJECT
from modelling import at, column, grid, power_kw
from pytest import approx
from synthetic_engine import FULL_LOAD, fuel_g_h, willans_points

CASES = PROJECT / "tests" / "cases"
TRACE = [
    at(2500 + 1000 * np.sin(time / 40), 120 + 60 * np.sin(time / 7), time_s=time) for time in range(1000)
]


def noisy(seed, factor=1.0):
    random = np.random.default_rng(seed)
    return [{**point, "bsfc_g_kwh": point["bsfc_g_kwh"] * random.normal(factor, 0.01)} for point in grid()]


def run(api, model, body=None, **query):
    return api.post(f"/v1/models/{model['id']}/cycle", body, **query)


def compare(api, model, baseline):
    query = {"baseline": baseline["id"]}
    cycle = run(api, model, TRACE, **query).expect(200).json
    return cycle, api.get(f"/v1/models/{model['id']}/map", nx=20, ny=20, **query).expect(200).json


@pytest.fixture(scope="module")
def engine(api):
    data = api.upload({"points": willans_points(), "full_load": FULL_LOAD, "idle_rpm": 1000})
    return api.train(data, method="gp")


@pytest.fixture(scope="module")
def genset(api):
    return api.train(api.upload(CASES / "genset_litres.csv", fuel_density_kg_l=0.84))


def test_hourly_means_are_held(api, genset):
    totals = run(api, genset, CASES / "genset_hourly.csv", hold="true", speed_rpm=1500).expect(200).json
    full, idle = column(api.predict(genset, [{"power_kw": 400}, {"power_kw": 0}]), "fuel_g_h") * 4 / 840
    assert (totals["duration_s"], totals["work_kwh"]) == (8 * 3600, approx(1600))
    assert full == approx(414.8, rel=0.01) and totals["fuel_l"] == approx(full + idle)
    assert run(api, genset, CASES / "genset_hourly.csv").json["work_kwh"] == approx(1400)


def test_a_generators_standard_needs_only_its_rated_power(api, genset):
    totals = run(api, genset, standard="iso8178_d2", rated_power_kw=400).expect(200).json
    modes = [
        {"power_kw": 4 * load, "weight": time} for load, time in zip((100, 75, 50, 25, 10), (1, 5, 6, 6, 2))
    ]
    assert totals["work_kwh"] == approx(189) and totals["duration_s"] == 3600
    assert totals["fuel_g"] == approx(run(api, genset, modes).json["fuel_g"])
    assert run(api, genset, {"standard": "iso8178_d2", "rated_power_kw": 400}).json == totals
    run(api, genset, standard="iso8178_d2").refused(422, "rated_power_kw")
    rated = api.train(api.upload(CASES / "genset_pct.csv", rated_power_kw=400, fuel_density_kg_l=0.84))
    assert run(api, rated, standard="iso8178_d2").expect(200).json["work_kwh"] == approx(189)


RATED = power_kw(5000, 160)
INTERMEDIATE = power_kw(3000, 192)  # the torque peaks below 60 % of the rated speed


@pytest.mark.parametrize(
    "name, speeds, powers, weights",
    [
        ("e2", [5000] * 4, RATED * np.array([1, 0.75, 0.5, 0.25]), [0.2, 0.5, 0.15, 0.15]),
        ("e3", [5000, 4550, 4000, 3150], RATED * np.array([1, 0.75, 0.5, 0.25]), [0.2, 0.5, 0.15, 0.15]),
        (
            "c1",
            [5000] * 4 + [3000] * 3 + [1000],
            [*RATED * np.array([1, 0.75, 0.5, 0.1]), *INTERMEDIATE * np.array([1, 0.75, 0.5]), 0],
            [0.15] * 3 + [0.1] * 4 + [0.15],
        ),
    ],
)
def test_a_standards_modes_follow_from_the_full_load_curve(api, engine, name, speeds, powers, weights):
    totals = run(api, engine, standard=f"iso8178_{name}").expect(200).json
    for key, expected in (("speed_rpm", speeds), ("power_kw", powers), ("weight", weights)):
        assert column(totals["modes"], key) == approx(expected)
    fuel = [fuel_g_h(speed, power / power_kw(speed, 1)) for speed, power in zip(speeds, powers)]
    assert totals["bsfc_g_kwh"] == approx(np.dot(fuel, weights) / np.dot(powers, weights), rel=0.005)


def test_responses_are_summed_by_their_units(api):
    points = [
        {**point, "nox_g_kwh": point["torque_nm"] / 20, "co_mg_s": point["speed_rpm"] / 100}
        | {"soot_mg_kwh": 10 + point["torque_nm"] / 10, "exhaust_temp_c": 300 + point["torque_nm"]}
        for point in grid()
    ]
    targets = ["bsfc_g_kwh", "nox_g_kwh", "co_mg_s", "soot_mg_kwh", "exhaust_temp_c"]
    model = api.train(points, method="gp", targets=targets, inputs=["speed_rpm", "torque_nm"])
    trace = [at(2000, 100, time_s=0), at(3000, 160, time_s=1800), at(0, 0, time_s=3600)]
    totals = run(api, model, trace, hold="true").expect(200).json["totals"]
    work = np.array([power_kw(2000, 100), power_kw(3000, 160)]) / 2
    expected = {"nox_g": work @ [5, 8], "nox_g_kwh": work @ [5, 8] / work.sum(), "co_g": 1.8 * 50}
    expected |= {"co_mg_s": 50 / 3, "soot_g": work @ [0.02, 0.026], "co_g_kwh": 90 / work.sum()}
    assert {name: totals[name] for name in expected} == approx(expected, rel=0.005)
    assert totals["nox_g_low"] < totals["nox_g"] < totals["nox_g_high"] and "exhaust_temp_c" not in totals
    assert "without load" in run(api, model, [at(2000, 0, weight=1)]).json["warnings"][0]


def test_a_boats_fuel_is_summed_over_speed_alone(api):
    model = api.train([{"speed_rpm": speed, "fuel_g_h": speed**2 / 500} for speed in range(800, 3001, 200)])
    totals = run(api, model, "speed_rpm,weight\n1000,1\n2000,3\n").expect(200).json
    assert totals["fuel_g"] == approx(6500, rel=0.01) and totals["work_kwh"] is None


def test_the_interval_holds_the_true_total(api):
    true = np.sum([fuel_g_h(point["speed_rpm"], point["torque_nm"]) for point in TRACE]) / 3600
    answers = [run(api, api.train(noisy(seed), method="gp"), TRACE, hold="true").json for seed in range(12)]
    assert sum(answer["fuel_low_g"] < true < answer["fuel_high_g"] for answer in answers) >= 10
    assert np.median(column(answers, "fuel_high_g") - column(answers, "fuel_low_g")) < 0.015 * true


def test_a_small_uniform_gain_is_real_in_the_mean(api):
    old, same, new = (api.train(noisy(seed, factor)) for seed, factor in enumerate([1, 1, 0.985]))
    cycle, body = compare(api, new, old)
    for low, high in (
        (cycle["difference_low_pct"], cycle["difference_high_pct"]),
        (body["mean_difference_low_pct"], body["mean_difference_high_pct"]),
    ):
        assert low < -1.5 < high < 0 and high - low < 2
    assert cycle["difference_pct"] == approx(100 * (cycle["fuel_g"] / cycle["baseline_fuel_g"] - 1))
    assert body["mean_difference_pct"] == approx(np.nanmean(np.array(body["difference_pct"], float)))
    cycle, _ = compare(api, same, old)
    assert cycle["difference_low_pct"] < 0 < cycle["difference_high_pct"]
    assert compare(api, old, old)[0]["difference_high_pct"] == 0


def test_errors_shared_with_a_prior_cancel(api):
    data = api.upload(noisy(0)[::4])
    old, twin = api.train(data), api.train(api.upload(noisy(1)[::4]))
    new = api.train(noisy(2, 0.97)[::8], prior=old["id"])
    related, unrelated = (compare(api, new, baseline)[0] for baseline in (old, twin))
    assert related["difference_low_pct"] < -3 < related["difference_high_pct"]
    widths = [answer["difference_high_pct"] - answer["difference_low_pct"] for answer in (related, unrelated)]
    assert widths[0] < widths[1]


@pytest.mark.parametrize("validate", [True, False])
def test_validation_errors_stand_in_for_a_covariance(api, validate):
    totals = run(api, api.train(noisy(0), method="polynomial", validate=validate), TRACE).expect(200).json
    assert totals["fuel_low_g"] < 0.99 * totals["fuel_g"] if validate else totals["fuel_low_g"] is None


def test_fuels_are_compared_by_efficiency_too(api):
    petrol = api.train(api.upload(noisy(0), fuel_lhv_mj_kg=43))
    methanol = api.train(api.upload(noisy(1, 43 / 20), fuel_lhv_mj_kg=20))
    (point,) = api.predict(methanol, [at(2000, 100)])
    assert point["efficiency_pct"] == approx(360000 / 20 / point["bsfc_g_kwh"])
    cycle, body = compare(api, methanol, petrol)
    assert cycle["difference_low_pct"] > 100 and body["mean_difference_low_pct"] > 100
    assert cycle["energy_difference_low_pct"] < 0 < cycle["energy_difference_high_pct"]
    assert body["mean_energy_difference_low_pct"] < 0 < body["mean_energy_difference_high_pct"]
    assert np.nanmax(np.abs(np.array(body["efficiency_difference_pct"], float))) < 1
    assert not any(map(any, body["efficiency_significant"]))
    cell = {"x_values": "2000", "y_values": "100", "quantity": "efficiency_pct", "format": "csv"}
    text = api.get(f"/v1/models/{methanol['id']}/map", **cell).expect(200).text
    assert float(text.split(",")[-1]) == approx(point["efficiency_pct"])


def test_an_estimated_motoring_torque_is_said_to_be_one(api, honda_model):
    totals = run(api, honda_model, [at(2000, -5, weight=1), at(2000, 50, weight=1)]).expect(200).json
    assert totals["motoring_is_estimate"] and "estimate" in totals["warnings"][0]


@pytest.mark.parametrize(
    "body, query, word",
    [
        ([at(2000, 50, weight=-1)], {}, "weight"),
        ([at(2000, 50, weight=0)], {}, "above 0"),
        ([at(2000, 50, weight=1)], {"standard": "iso8178_e2"}, "no table"),
        (None, {"standard": "whtc"}, "iso8178_c1"),
        (None, {"standard": "iso8178_e2", "rated_power_kw": -1}, "rated_power_kw"),
        (TRACE[:2], {"hold": "yes"}, "hold"),
    ],
)
def test_a_bad_cycle_names_its_cause(api, engine, body, query, word):
    run(api, engine, body, **query).refused(422, word)
