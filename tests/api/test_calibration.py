"""Supported optima, limits on responses and on a cycle's totals, and the trade-off front."""

import csv
import io
import itertools
import sys

import numpy as np
import pytest
from dcm import read_dcm
from harness import EXAMPLES, HONDA, PROJECT
from modelling import QUICK, at, column, train_quickly
from pytest import approx
from scipy.interpolate import RegularGridInterpolator
from scipy.optimize import minimize

sys.path.append(str(PROJECT / "tools"))
from calibration_accuracy import SETTINGS, achieved, front_gaps, true_optimum, true_totals  # noqa: E402
from make_diesel import MODES, RANGES, truth  # noqa: E402

ENTRIES = [{"speed_rpm": speed, "bmep_bar": bmep, "weight": time} for speed, bmep, time in MODES]
NOX, SOOT = "nox_g_kwh", "soot_g_kwh"
MIDDLE = {"speed_rpm": 2000, "bmep_bar": 8}
GRID = {"speed_rpm": [1200, 1700, 2200, 2800], "bmep_bar": [3, 9, 15]}


@pytest.fixture(scope="module")
def diesel_data(api):
    return api.upload(EXAMPLES / "synthetic_diesel.csv", displacement_l=2)


@pytest.fixture(scope="module")
def diesel(api, diesel_data):
    return api.train(diesel_data, method="gp", inputs=list(RANGES)[:5], targets=["bsfc_g_kwh", NOX, SOOT])


def optimize(api, model, body, **query):
    return api.post(f"/v1/models/{model['id']}/optimize", body, **query)


def solve(api, model, **body):
    return optimize(api, model, body).expect(200).json


def both_bests(api, model):
    return [api.get(f"/v1/models/{model['id']}/map").json["best"], *solve(api, model, at=[{}])["points"]]


@pytest.mark.parametrize("method", QUICK)
def test_a_gap_in_the_data_does_not_win(api, method):
    """The lowest measurement is 230 g/kWh, and smooth surfaces fall below 200 between the speed lines."""
    model = train_quickly(api, EXAMPLES / "epa_honda_1p5t_l15b7_highload.csv", method)
    assert all(226 < best["bsfc_g_kwh"] < 250 for best in both_bests(api, model))


@pytest.mark.parametrize("method", ["auto", "knn", "idw", "delaunay", "kriging", "polynomial"])
def test_poor_light_load_points_do_not_win(api, method):
    poor = [(1000, 700), (1500, 190), (2000, 1500), (2500, 205), (3000, 900), (3500, 200)]
    points = [at(speed, 3.5, bsfc_g_kwh=bsfc) for speed, bsfc in poor]
    rows = np.genfromtxt(HONDA, delimiter=",", names=True)[["speed_rpm", "torque_nm", "bsfc_g_kwh"]].tolist()
    points += [at(speed, torque, bsfc_g_kwh=bsfc) for speed, torque, bsfc in rows if bsfc > 0]
    for best in both_bests(api, train_quickly(api, points, method)):
        assert best["torque_nm"] > 100 and best["bsfc_g_kwh"] > 218


def test_a_response_is_limited_or_minimised(api, diesel):
    (held,) = solve(api, diesel, at=[MIDDLE], constraints=[{"response": NOX, "max": 2}])["points"]
    bsfc, nox, _ = achieved([(2000, 8, 1)], [held])
    assert 1.8 < nox < held["nox_g_kwh_high"] <= 2 and bsfc < 1.002 * true_optimum([(2000, 8, 1)], nox)
    limit = [{"response": "bsfc_g_kwh", "max": held["bsfc_g_kwh"], "margin": 0}]
    (dual,) = solve(api, diesel, at=[MIDDLE], minimize=NOX, constraints=limit)["points"]
    assert dual[NOX] == approx(held[NOX], rel=0.005)


def test_modes_share_a_limit_on_their_total(api, diesel):
    answer = solve(api, diesel, at=ENTRIES, totals=[{"response": NOX, "max": 1.5}])
    bsfc, nox, _ = achieved(MODES, answer["points"])
    assert answer["feasible"] and nox <= 1.5 and bsfc == approx(213.93, rel=0.003)
    work = column(answer["points"], "power_kw") * column(ENTRIES, "weight")
    for name, total in answer["totals"].items():
        assert total == approx(np.average(column(answer["points"], name), weights=work))
    (limit,) = answer["limits"]
    assert 0 < limit["margin"] < 0.05 and 1.49 < limit["total"] + limit["margin"] <= 1.5
    modes = [{**point, "weight": entry["weight"]} for point, entry in zip(answer["points"], ENTRIES)]
    cycle = api.post(f"/v1/models/{diesel['id']}/cycle", {"points": modes}).expect(200).json
    assert cycle["bsfc_g_kwh"] == approx(answer["totals"]["bsfc_g_kwh"])
    assert cycle["totals"]["nox_g_kwh_high"] == approx(limit["total"] + limit["margin"])


def test_two_totals_a_lower_limit_and_a_constraint_hold_together(api, diesel):
    totals = [{"response": NOX, "max": 3, "margin": 0}, {"response": SOOT, "min": 0.08, "margin": 0}]
    answer = solve(api, diesel, at=ENTRIES, totals=totals, constraints=[{"response": SOOT, "max": 0.1}])
    assert answer["feasible"] and answer["totals"][NOX] <= 3 and 0.08 <= answer["totals"][SOOT] < 0.081
    assert column(answer["points"], "soot_g_kwh_high").max() <= 0.1


def test_limits_that_do_not_bind_cost_nothing(api, diesel):
    limits = [{"response": NOX, "min": 1 - step / 10, "max": 2 + step} for step in range(8)]
    answer = solve(api, diesel, at=ENTRIES, totals=limits)
    bsfc, nox, _ = achieved(MODES, answer["points"])
    assert answer["feasible"] and 1.9 < nox <= 2 and bsfc < 1.003 * true_optimum(MODES, nox)


def test_limits_that_cannot_be_met_are_named_with_their_excess(api, diesel):
    limits = [
        {"response": NOX, "max": 0.5},
        {"response": SOOT, "max": 0.02},
        {"response": "bsfc_g_kwh", "max": 400},
    ]
    answer = solve(api, diesel, at=ENTRIES, totals=limits)
    assert not answer["feasible"] and not any(point["feasible"] for point in answer["points"])
    assert answer["limits"][2]["excess"] == 0 and "bsfc" not in answer["reason"]
    for limit in answer["limits"][:2]:
        assert limit["excess"] == approx(max(limit["total"] + limit["margin"] - limit["max"], 0))
        assert (f"{limit['response']} by {limit['excess']:.3g}" in answer["reason"]) == (limit["excess"] > 0)
    (point,) = solve(api, diesel, at=[MIDDLE], constraints=limits)["points"]
    assert not point["feasible"] and "_g_kwh by 0." in point["reason"]
    optimize(api, diesel, {"grid": GRID, "totals": limits}, format="dcm").refused(422, "cannot be met")
    lost = solve(api, diesel, at=[*ENTRIES, {**ENTRIES[0], "bmep_bar": 40}], totals=limits[2:])
    assert not lost["feasible"] and lost["totals"][NOX] is None


def test_smoothed_tables_meet_the_limit_where_the_modes_look_them_up(api, diesel):
    body = {"grid": GRID, "at": ENTRIES, "totals": [{"response": NOX, "max": 1.5}], "smoothing": 10}
    blocks = read_dcm(optimize(api, diesel, body, format="dcm").expect(200).text)
    axes = (GRID["bmep_bar"], GRID["speed_rpm"])
    tables = [RegularGridInterpolator(axes, blocks[f"{name.upper()}_MAP"]["values"]) for name in SETTINGS]
    settings = [[table((bmep, speed)) for table in tables] for speed, bmep, _ in MODES]
    bsfc, nox, _ = true_totals(MODES, settings)
    assert 1.4 < nox <= 1.5 and bsfc == approx(213.93, rel=0.005)
    modes = solve(api, diesel, **body)["modes"]
    np.testing.assert_allclose([[mode[name] for name in SETTINGS] for mode in modes], settings)


def test_the_front_runs_from_the_least_nox_to_the_least_bsfc(api, diesel):
    trade_off = {"response": NOX, "count": 6}
    answer = solve(api, diesel, at=[MIDDLE], trade_off=trade_off)
    front, (least,) = answer["front"], solve(api, diesel, at=[MIDDLE], minimize=NOX)["points"]
    assert np.all(np.diff(column(front, NOX)) > 0) and np.all(np.diff(column(front, "bsfc_g_kwh")) < 0)
    assert front[0][NOX] < 1.1 * least[NOX] and front[-1:] == answer["points"]
    assert max(front_gaps([(2000, 8, 1)], [[point] for point in front[1:]])) < 0.3
    text = optimize(api, diesel, {"at": [MIDDLE], "trade_off": trade_off}, format="csv").text
    assert [float(row[NOX]) for row in csv.DictReader(io.StringIO(text))] == list(column(front, NOX))
    front = solve(api, diesel, at=ENTRIES, trade_off=trade_off)["front"]
    assert len(front) == 6 and np.all(np.diff([optimum["totals"][NOX] for optimum in front]) > 0)
    assert max(front_gaps(MODES, [optimum["points"] for optimum in front[1:]])) < 0.3


@pytest.mark.parametrize("method", ["polynomial", "rf"])
def test_a_method_without_intervals_keeps_its_totals_too(api, diesel_data, method):
    model = api.train(
        diesel_data, method=method, params=QUICK[method], inputs=list(RANGES)[:5], targets=["bsfc_g_kwh", NOX]
    )
    answer = solve(api, model, at=ENTRIES, totals=[{"response": NOX, "max": 2}])
    assert answer["feasible"] and achieved(MODES, answer["points"])[1] <= 2


def test_a_response_is_never_varied(api, diesel_data):
    model = api.train(diesel_data, method="knn", inputs=[*list(RANGES)[:5], NOX], validate=False)
    optimize(api, model, {"at": [MIDDLE]}).refused(422, NOX, "result")
    solve(api, model, at=[MIDDLE], fixed={NOX: truth(2000, 8, 6, 20, 1000)[1]})


@pytest.mark.parametrize(
    "body, word",
    [
        ({"at": [MIDDLE], "minimize": "co_g_kwh"}, SOOT),
        ({"at": [MIDDLE], "constraints": [{"max": 2}]}, "response"),
        ({"at": [MIDDLE], "totals": [{"response": NOX}]}, "max"),
        ({"at": [MIDDLE], "fixed": {NOX: 2}}, NOX),
        ({"at": [ENTRIES[0], MIDDLE]}, "weight"),
        ({"at": [{**MIDDLE, "weight": 0}]}, "above 0"),
        ({"at": [{**MIDDLE, "weight": -1}]}, "weight"),
        ({"at": [ENTRIES[0], {"speed_rpm": 2000, "weight": 1}]}, "power"),
        ({"at": [MIDDLE], "trade_off": {"response": "bsfc_g_kwh"}}, "minimised"),
        ({"at": [MIDDLE], "trade_off": {"response": NOX, "count": 1}}, "count"),
        ({"at": [{**ENTRIES[0], "speed_rpm": 1000}], "grid": GRID}, "within the grid"),
        ({"at": [{**ENTRIES[0], "egr_pct": 5}], "grid": GRID}, "no axis"),
        ({"at": ENTRIES * 300}, "1024"),
    ],
)
def test_a_bad_request_names_its_cause(api, diesel, body, word):
    optimize(api, diesel, body).refused(422, word)


IDLE = {"speed_rpm": 1000, "bmep_bar": 0, "weight": 0.4}


def flows(speed, bmep, soi, egr):
    """Fuel and NOx in g/h of a synthetic 2 l engine, which was measured at idle too."""
    indicated_kw = (bmep + 1.5) * speed / 600
    fuel = 180 * indicated_kw * (1 + 0.001 * (soi - 10) ** 2 + 0.0001 * egr**2)
    return fuel, 5 * indicated_kw * np.exp(0.07 * (soi - 6) - 0.06 * egr)


@pytest.fixture(scope="module")
def idling(api):
    rows, draw = [], np.random.default_rng(1)
    for speed, bmep in 10 * list(itertools.product((1000, 2000, 3000), (0, 3, 8, 15))):
        point = (speed, bmep, draw.uniform(0, 12), draw.uniform(0, 40))
        (fuel, nox), kw = flows(*point), point[0] * point[1] / 600
        rows.append(
            {**dict(zip(RANGES, point)), "fuel_g_h": fuel, "nox_g_h": nox, NOX: nox / kw if kw else None}
        )
    data = api.upload(rows, displacement_l=2)
    return api.train(data, method="gp", inputs=list(RANGES)[:4], targets=["bsfc_g_kwh", "nox_g_h", NOX])


def test_an_idle_mode_counts_with_its_flows(api, idling):
    modes = [IDLE, {**MIDDLE, "weight": 0.4}, {"speed_rpm": 1500, "bmep_bar": 3, "weight": 0.2}]
    answer = solve(api, idling, at=modes, totals=[{"response": "nox_g_h", "max": 20, "margin": 0}])
    assert answer["feasible"] and answer["totals"]["nox_g_h"] == approx(20, rel=0.002)
    time, speed, bmep = (column(modes, name) for name in ("weight", "speed_rpm", "bmep_bar"))

    def mean_flows(settings):
        return np.array(flows(speed, bmep, *np.reshape(settings, (2, -1)))) @ time

    found = [column(answer["points"], name) for name in SETTINGS[:2]]
    fuel, nox = mean_flows(found)
    limit = {"type": "ineq", "fun": lambda settings: nox - mean_flows(settings)[1]}
    best = minimize(lambda settings: mean_flows(settings)[0], np.ravel(found), constraints=limit)
    assert fuel == approx(best.fun, rel=0.003) and found[1][0] == approx(best.x[3], abs=3)
    points = [{**point, "weight": weight} for point, weight in zip(answer["points"], time)]
    cycle = api.post(f"/v1/models/{idling['id']}/cycle", {"points": points}).expect(200).json
    assert answer["totals"]["bsfc_g_kwh"] == approx(cycle["bsfc_g_kwh"])
    loaded = np.average(column(points[1:], NOX), weights=(time * speed * bmep)[1:])
    assert answer["totals"][NOX] == approx(loaded) and answer["warnings"] == cycle["warnings"] != []


def test_an_idle_mode_joins_fronts_and_tables(api, idling):
    modes = [IDLE, {**MIDDLE, "weight": 0.6}]
    front = solve(api, idling, at=modes, trade_off={"response": NOX, "count": 3})["front"]
    assert np.all(np.diff([optimum["totals"][NOX] for optimum in front]) > 0)
    grid = {"speed_rpm": [1000, 2500], "bmep_bar": [0, 5, 10]}
    limits = {
        "totals": [{"response": NOX, "max": 2}],
        "constraints": [{"response": "bsfc_g_kwh", "max": 400}],
    }
    tables = solve(api, idling, at=modes, grid=grid, smoothing=1, **limits)
    assert tables["feasible"] and all(point["feasible"] for point in tables["points"])


def test_a_cycle_needs_work_and_a_measured_idle(api, diesel, idling):
    alone = solve(api, idling, at=[IDLE], totals=[{"response": "nox_g_h", "max": 20}])
    assert not alone["feasible"] and alone["totals"]["bsfc_g_kwh"] is None
    unmeasured = solve(api, diesel, at=[IDLE, *ENTRIES])
    assert not unmeasured["feasible"] and "Measure the engine there" in unmeasured["points"][0]["reason"]
