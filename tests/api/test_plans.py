"""Plans before the first measurement, and the sheets of plans and suggestions."""

import csv
import io

import numpy as np
import openpyxl
import pytest
from modelling import at, column
from synthetic_engine import FULL_LOAD, fuel_g_h

CURVE = tuple(zip(*(point.values() for point in FULL_LOAD)))
ENVELOPE = {"full_load": FULL_LOAD, "idle_rpm": 800}
SETTINGS = {"speed_rpm": [1000, 3000], "bmep_bar": [2, 16], "soi_deg": [-2, 14], "egr_pct": [0, 40]}


def plan(api, **body):
    return api.post("/v1/plans", body).expect(200).json["points"]


def sheet(api, path, body):
    return list(csv.DictReader(api.post(path, body, format="csv").expect(200).text.splitlines()))


def as_csv(rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def measured(points):
    places = [(float(point["speed_rpm"]), float(point["torque_nm"])) for point in points]
    return [at(*place, fuel_g_h=float(fuel_g_h(*place))) for place in places]


def envelope():
    shares = np.linspace(0.06, 1, 12)
    return [at(n, share * np.interp(n, *CURVE)) for n in np.linspace(800, 5000, 12) for share in shares]


def mape_pct(api, model):
    truth = column(measured(envelope()), "fuel_g_h")
    return 100 * np.abs(column(api.predict(model, envelope()), "fuel_g_h") / truth - 1).mean()


def test_a_plan_fills_the_envelope_with_round_set_points(api):
    points = plan(api, count=30, **ENVELOPE)
    speeds, torques = column(points, "speed_rpm"), column(points, "torque_nm")
    shares = torques / np.interp(speeds, *CURVE)
    assert len(set(zip(speeds, torques))) == 30 and np.all(speeds % 50 == 0) and np.all(torques % 1 == 0)
    assert 800 <= speeds.min() <= 1000 and 4700 <= speeds.max() <= 5000
    assert 0 < shares.min() < 0.15 and 0.9 < shares.max() <= 1
    assert np.all(np.diff(column(points, "expected_mape_pct")) < 0)
    assert plan(api, count=30, **ENVELOPE) == points


def test_a_plan_maps_better_than_random_points(api):
    planned = mape_pct(api, api.train(measured(plan(api, count=12, **ENVELOPE))))
    draws = (np.random.default_rng(seed).choice(envelope(), 12, replace=False) for seed in range(6))
    assert planned < 0.8 * np.mean([mape_pct(api, api.train(measured(draw))) for draw in draws])


@pytest.mark.parametrize("result", ["fuel_g_h", "bsfc_g_kwh"])
def test_the_sheet_is_in_running_order_and_uploads_once_filled(api, result):
    rows = sheet(api, "/v1/plans", {"count": 25, **ENVELOPE})
    order = [(float(row["speed_rpm"]), -float(row["torque_nm"])) for row in rows]
    assert order == sorted((p["speed_rpm"], -p["torque_nm"]) for p in plan(api, count=25, **ENVELOPE))
    assert all(row["fuel_g_h"] == row["bsfc_g_kwh"] == "" for row in rows)
    for row, point in zip(rows, measured(rows)):
        power_kw = point["speed_rpm"] * point["torque_nm"] * np.pi / 30000
        row[result] = point["fuel_g_h"] / (1 if result == "fuel_g_h" else power_kw)
    dataset = api.upload(as_csv(rows))
    assert dataset["warnings"] == [] and mape_pct(api, api.train(dataset)) < 0.5


def test_the_workbook_is_the_same_sheet(api):
    body = api.post("/v1/plans", ENVELOPE, format="xlsx").expect(200).body
    head, *cells = openpyxl.load_workbook(io.BytesIO(body)).active.values
    rows = sheet(api, "/v1/plans", ENVELOPE)
    assert list(head) == list(rows[0])
    assert [row[:2] for row in cells] == [(float(r["speed_rpm"]), float(r["torque_nm"])) for r in rows]
    assert all(not any(row[2:]) for row in cells)


def test_no_prediction_on_a_sheet_of_suggestions_becomes_a_measurement(api, honda, honda_model):
    rows = sheet(api, f"/v1/models/{honda_model['id']}/suggest", {"count": 4})
    assert all(row["fuel_g_h"] == row["bsfc_g_kwh"] == "" for row in rows)
    assert all(float(row["predicted_bsfc_g_kwh"]) > 200 for row in rows)
    assert api.post("/v1/datasets", as_csv(rows), extends=honda["id"]).status == 422
    typed = [round(1.07 * float(row["predicted_bsfc_g_kwh"]), 1) for row in rows]
    extended = api.upload(as_csv([{**r, "bsfc_g_kwh": b} for r, b in zip(rows, typed)]), extends=honda["id"])
    stored = api.get(f"/v1/datasets/{extended['id']}/points").json["points"][-4:]
    assert column(stored, "bsfc_g_kwh") == pytest.approx(typed)
    assert api.train(extended, inputs="all")["inputs"] == ["speed_rpm", "torque_nm"]


def test_a_designed_experiment_spans_each_range_without_confounding(api):
    points = plan(api, count=60, bounds=SETTINGS, fixed={"rail_bar": 1200})
    shares = np.array([(column(points, name) - low) / (high - low) for name, (low, high) in SETTINGS.items()])
    assert np.all((shares >= 0) & (shares <= 1)) and np.all(np.ptp(shares, axis=1) > 0.85)
    assert np.abs(np.corrcoef(shares) - np.eye(4)).max() < 0.3
    assert set(column(points, "rail_bar")) == {1200}


def test_candidates_are_narrowed_by_bounds_and_completed_from_them(api):
    modes = [{"speed_rpm": n, "bmep_bar": p} for n, p in [(1250, 3), (1500, 6), (2000, 8), (2750, 15)]]
    points = plan(api, count=24, candidates=modes, bounds={"speed_rpm": [None, 2500], "soi_deg": [-2, 14]})
    assert {(p["speed_rpm"], p["bmep_bar"]) for p in points} == {(1250, 3), (1500, 6), (2000, 8)}
    assert len(points) == 24 and 14 < np.ptp(column(points, "soi_deg")) <= 16
    assert len(plan(api, count=9, candidates=[{**mode, "bsfc_g_kwh": 250} for mode in modes * 2])) == 4


def test_candidates_above_the_full_load_curve_are_dropped(api):
    candidates = [at(speed, torque) for speed in (1000, 2500) for torque in (50, 120, 200, 300)]
    points = plan(api, candidates=candidates, full_load=FULL_LOAD)
    assert sorted(column(points, "torque_nm")) == [50, 50, 120, 120, 200]


def test_a_generator_is_planned_along_its_one_speed(api):
    points = plan(api, count=6, fixed={"speed_rpm": 1500}, bounds={"power_kw": [0, 400]})
    assert set(column(points, "speed_rpm")) == {1500} and len(set(column(points, "power_kw"))) == 6
    assert 0 < column(points, "power_kw").min() < 80 and column(points, "power_kw").max() > 320


@pytest.mark.parametrize("stated", [{}, {"full_load": FULL_LOAD}])
def test_a_relative_of_twice_the_size_is_planned_up_to_twice_the_torque(api, stated):
    prior = api.train(api.upload({"points": measured(envelope()[::5]), "displacement_l": 1.5, **stated}))
    same, larger = (plan(api, prior=prior["id"], count=8, displacement_l=size) for size in (1.5, 3))
    for name, ratio in ("torque_nm", 2), ("bmep_bar", 1), ("expected_mape_pct", 1):
        assert column(larger, name).max() == pytest.approx(ratio * column(same, name).max(), rel=0.1)


def test_a_focus_draws_the_plan_to_itself(api):
    focus = [at(speed, torque) for speed in range(1500, 2501, 100) for torque in range(40, 101, 10)]
    points = plan(api, count=8, focus=focus, **ENVELOPE)
    assert sum(1300 <= p["speed_rpm"] <= 2700 and 25 <= p["torque_nm"] <= 120 for p in points) >= 7


@pytest.mark.parametrize("space", [ENVELOPE, {"bounds": {"speed_rpm": [800, 5000], "torque_nm": [10, 200]}}])
def test_suggestions_leave_the_first_points_for_the_whole_space(api, space):
    facts = {name: value for name, value in space.items() if name != "bounds"}
    known = measured([at(speed, torque) for speed in (2000, 2500, 3000) for torque in (80, 120)])
    answers = []
    for _ in range(4):
        model = api.train(api.upload({"points": known, **facts}))
        body = {"count": 5, "bounds": space.get("bounds")}
        answers.append(api.post(f"/v1/models/{model['id']}/suggest", body).expect(200).json)
        known += measured(answers[-1]["points"])
    speeds, torques = column(known, "speed_rpm"), column(known, "torque_nm")
    assert speeds.min() <= 1000 and speeds.max() >= 4600 and torques.min() <= 20 and torques.max() >= 170
    for answer in answers:
        assert np.all(
            np.diff([answer["expected_mape_pct"], *column(answer["points"], "expected_mape_pct")]) < 0
        )
    assert answers[-1]["expected_mape_pct"] < 0.5 * answers[0]["expected_mape_pct"]


def test_an_end_that_is_not_given_is_the_measured_one(api):
    model = api.train(measured([at(speed, torque) for speed in (2000, 2500, 3000) for torque in (80, 120)]))
    body = {"count": 12, "bounds": {"speed_rpm": [None, 4000]}}
    points = api.post(f"/v1/models/{model['id']}/suggest", body).expect(200).json["points"]
    assert all(2000 <= p["speed_rpm"] <= 4000 and 80 <= p["torque_nm"] <= 120 for p in points)
    assert column(points, "speed_rpm").max() > 3700


@pytest.mark.parametrize(
    "body, word",
    [
        ({}, "full_load"),
        ({"count": 0, **ENVELOPE}, "count"),
        ({"count": 1001, **ENVELOPE}, "count"),
        ({"amount": 3, **ENVELOPE}, "amount"),
        ({"full_load": FULL_LOAD[:1]}, "two speeds"),
        ({"full_load": [at(1000, -50), at(2000, -60)]}, "full-load"),
        ({"full_load": [{"a": 1}, {"a": 2}]}, "torque"),
        ({"full_load": FULL_LOAD, "idle_rpm": 6000}, "idle"),
        ({"full_load": FULL_LOAD, "bounds": {"bmep_bar": [2, 16]}}, "displacement_l"),
        ({"full_load": FULL_LOAD, "bounds": {"torque_nm": [300, 400]}}, "full-load"),
        ({"full_load": [at(1000, 0), at(2000, 0)]}, "no torque"),
        ({"full_load": FULL_LOAD, "bounds": {"load_pct": [10, 80]}}, "second form of the load"),
        ({"full_load": FULL_LOAD, "bounds": {"torque_lbft": [10, 80]}}, "second form of the load"),
        ({"full_load": FULL_LOAD, "candidates": [at(1000, 300), at(2000, 400)]}, "full-load"),
        ({"bounds": {}}, "bounds"),
        ({"bounds": {"speed_rpm": [3000, 1000]}}, "speed_rpm"),
        ({"bounds": {"speed_rpm": [1000, None], "torque_nm": [10, 90]}}, "speed_rpm"),
        ({"bounds": {"speed_rpm": [-900, 900], "torque_nm": [10, 90]}}, "speed_rpm"),
        ({"bounds": {"speed_rpm": [1000, 2000], "torque_nm": [-90, -10]}}, "load"),
        ({"bounds": {"speed_rpm": [1000, 1000], "torque_nm": [50, 50]}}, "single point"),
        ({"bounds": {"speed_rpm": [1000, 2000], "bsfc_g_kwh": [200, 300]}}, "bsfc_g_kwh"),
        ({"bounds": {"speed_rpm": [1000, 2000], "=cmd()": [0, 1]}}, "lower case"),
        ({"bounds": {f"s{i}": [0, 1] for i in range(33)}}, "32"),
        ({"candidates": [at(2000, 50), {"speed_rpm": 3000}]}, "torque_nm"),
    ],
)
def test_what_cannot_be_planned_is_refused(api, body, word):
    api.post("/v1/plans", body).refused(422, word)


def test_what_would_take_too_long_is_refused_at_once(replica, honda_model):
    api = replica("--max-request-s=1").api
    api.post("/v1/plans", {"count": 500, **ENVELOPE}).refused(422, "would take", "fewer points")
    api.post(f"/v1/models/{honda_model['id']}/suggest", {"count": 200}).refused(422, "would take")
