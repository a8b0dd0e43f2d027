import csv
from itertools import combinations

import numpy as np
import pytest
from harness import HONDA
from modelling import QUICK, at, column, grid, measured, train_quickly
from synthetic_engine import FULL_LOAD


def ask(api, model, body=None, **query):
    return api.post(f"/v1/models/{model['id']}/suggest", body, **query)


def suggest(api, model, **body):
    return ask(api, model, body).expect(200).json["points"]


def places(points):
    return [(point["speed_rpm"], point["torque_nm"]) for point in points]


def mape(api, known, test):
    answers = api.predict(api.train(known, validate=False), test)
    return np.abs(column(answers, "bsfc_g_kwh") / column(test, "bsfc_g_kwh") - 1).mean()


def measure_as_suggested(api, known, rest, count, **body):
    picks = places(suggest(api, api.train(known, validate=False), count=count, candidates=rest, **body))
    return known + [point for point, place in zip(rest, places(rest)) if place in picks]


@pytest.fixture(scope="module")
def shuffles():
    """The Honda's points, in several orders."""
    with HONDA.open() as lines:
        rows = [
            {name: float(row[name]) for name in ("speed_rpm", "torque_nm", "bsfc_g_kwh")}
            for row in csv.DictReader(lines)
        ]
    return [list(np.random.default_rng(seed).permutation(rows)) for seed in range(6)]


def test_a_batch_is_inside_spread_out_and_best_first(api, honda_model):
    points = suggest(api, honda_model, count=8)
    gains = column(points, "gain_pct")
    assert len(points) == 8 and all(point["inside"] for point in points)
    assert np.all(np.diff(gains) <= 0) and 0 < gains[-1] and gains.sum() < 100
    assert (
        min(np.hypot((a[0] - b[0]) / 4000, (a[1] - b[1]) / 190) for a, b in combinations(places(points), 2))
        > 0.04
    )
    assert suggest(api, honda_model, count=8) == points


def test_five_by_default_and_as_csv(api, honda_model):
    points = ask(api, honda_model).expect(200).json["points"]
    rows = list(csv.DictReader(ask(api, honda_model, format="csv").expect(200).text.splitlines()))
    assert len(points) == 5 and column(rows, "gain_pct").tolist() == column(points, "gain_pct").tolist()


def test_suggested_points_teach_more_than_random_ones(api, shuffles):
    """The test is fixed. Medians, as a pick may find the one enriched point, which bends a small map."""
    chosen = [
        mape(api, measure_as_suggested(api, rows[:8], rows[8:110], 12), rows[110:]) for rows in shuffles
    ]
    assert np.median(chosen) < 0.9 * np.median([mape(api, rows[:20], rows[110:]) for rows in shuffles])


def test_a_focus_lowers_the_error_where_the_engine_runs(api, shuffles):
    focus = [p for p in shuffles[0] if 1400 < p["speed_rpm"] < 2600 and 50 < p["torque_nm"] < 130]
    trace = [at(*place, time_s=second) for second, place in enumerate(places(focus))]
    focused, general = (
        np.mean(
            [mape(api, measure_as_suggested(api, rows[:8], rows[8:], 5, **body), focus) for rows in shuffles]
        )
        for body in ({"focus": trace}, {})
    )
    assert focused < 0.8 * general


@pytest.mark.parametrize("method", QUICK)
def test_every_method_finds_the_hole(api, method):
    given = grid(range(1000, 4001, 250), noise=0.002)
    hole = [
        row for row, p in enumerate(given, 1) if 2000 < p["speed_rpm"] < 3500 and 60 < p["torque_nm"] < 180
    ]
    (point,) = suggest(api, train_quickly(api, given, method, exclude=hole), count=1)
    assert 2000 < point["speed_rpm"] < 3500 and 60 < point["torque_nm"] < 180


def test_candidates_come_back_to_the_digit_and_only_once(api, honda_model):
    candidates = [
        {"speed_rpm": n, "power_kw": p} for n, p in [(1300, 7.7), (4700, 61.3), (6000, 90.1), (1300, 7.7)]
    ]
    points = suggest(api, honda_model, count=10, candidates=candidates)
    assert sorted(column(points, "power_kw")) == [7.7, 61.3, 90.1]
    assert len(suggest(api, honda_model, candidates=candidates, bounds={"speed_rpm": [None, 5000]})) == 2


def test_more_candidates_than_are_weighed_up(api, honda_model):
    candidates = [at(speed, torque) for speed in range(1000, 5000, 50) for torque in range(5, 190, 3)]
    assert len(set(places(suggest(api, honda_model, candidates=candidates))) & set(places(candidates))) == 5


def test_bounds_and_fixed_hold_in_any_form_of_the_load(api, honda_model):
    points = suggest(
        api, honda_model, bounds={"speed_rpm": [2000, 3000], "torque_nm": [None, 80], "power_kw": [10, 20]}
    )
    assert all(
        2000 <= p["speed_rpm"] <= 3000 and p["torque_nm"] <= 80 and 10 <= p["power_kw"] <= 20 for p in points
    )
    assert {point["power_kw"] for point in suggest(api, honda_model, fixed={"power_kw": 25})} == {25}
    (point,) = suggest(api, honda_model, fixed={"speed_rpm": 2200}, candidates=[{"torque_nm": 75}])
    assert places([point]) == [(2200, 75)]


def test_a_full_load_curve_opens_the_region_up_to_it(api):
    part_load = grid(range(1000, 5001, 1000), range(20, 101, 20), noise=0.002)
    points = suggest(api, api.train(api.upload({"points": part_load, "full_load": FULL_LOAD})))
    assert all(point["reachable"] for point in points) and points[0]["torque_nm"] > 130


def test_points_on_a_line_get_suggestions_on_it(api):
    model = api.train([measured(speed, speed / 20) for speed in (1000, 1200, 1500, 3500, 4000)])
    (point,) = suggest(api, model, count=1)
    assert 1500 < point["speed_rpm"] < 3500 and point["inside"]


def test_settings_and_another_target(api):
    random = np.random.default_rng(0)
    given = [{**point, "spark_deg": random.uniform(10, 30)} for point in grid(noise=0.002)]
    given = [{**point, "exhaust_c": 400 + 2 * point["torque_nm"] - point["spark_deg"]} for point in given]
    model = api.train(given, inputs=["speed_rpm", "torque_nm", "spark_deg"], target="exhaust_c")
    points = suggest(api, model, fixed={"spark_deg": 20}, focus=[at(2000, 90), at(2200, 110)])
    assert len(points) == 5 and all(point["spark_deg"] == 20 and "exhaust_c" in point for point in points)


@pytest.mark.parametrize(
    "body, word",
    [
        ({"count": 0}, "count"),
        ({"count": 201}, "count"),
        ({"amount": 3}, "amount"),
        ({"candidates": []}, "empty"),
        ({"candidates": [{"speed_rpm": 2000}]}, "torque_nm"),
        ({"candidates": [at(2000, -20)]}, "motoring"),
        ({"focus": [at(2000, -20)]}, "load"),
        ({"focus": [at(2000, 0)]}, "load"),
        ({"focus": [at(2000, 50, weight=2)]}, "weight"),
        ({"bounds": {"speed_rpm": [7000, None]}}, "candidates"),
        ({"fixed": {"speed_rpm": 9000}}, "candidates"),
        ({"fixed": {"spark_deg": 20}}, "spark_deg"),
    ],
)
def test_what_cannot_be_answered_is_refused(api, honda_model, body, word):
    ask(api, honda_model, body).refused(422, word)


def test_a_batch_does_not_bunch_where_the_map_is_a_polynomial(api):
    bowl = [
        at(n, t, bsfc_g_kwh=220 + 1e-5 * (n - 2500) ** 2 + 0.004 * (t - 150) ** 2) for n, t in places(grid())
    ]
    picks = np.array(places(suggest(api, api.train(bowl), count=5))) / [3000, 160]
    assert min(np.linalg.norm(a - b) for a, b in combinations(picks, 2)) > 0.07
