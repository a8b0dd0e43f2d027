"""Intervals hold what lies in the gaps of the data, and a measurement at full load that the map overrules."""

import numpy as np
import pytest
from harness import HONDA
from modelling import at, column, grid
from test_accuracy import FORD, covered, points, predict, read


def widths(answers):
    return column(answers, "bsfc_high_g_kwh") - column(answers, "bsfc_low_g_kwh")


def speed_lines(rows):
    speeds = np.sort(rows[:, 0])
    return np.searchsorted(speeds[1:][np.diff(speeds) > 60], rows[:, 0], side="right")


@pytest.mark.parametrize("method", ["auto", "gp", "kriging"])
@pytest.mark.parametrize("path", [HONDA, FORD], ids=["honda", "ford"])
def test_intervals_hold_between_speed_lines(api, method, path):
    rows = read(path)
    lines = speed_lines(rows)
    between = (lines % 2 == 1) & (lines < lines.max())
    model = api.train(points(rows[~between]), method=method, validate=False)
    assert covered(predict(api, model, rows[between]), rows[between, 2]).mean() > 0.85


@pytest.mark.parametrize("inputs", [{}, {"inputs": ["speed_rpm", "torque_nm"]}])
def test_one_speed_says_little_of_the_others(api, inputs):
    rows = read(HONDA)
    line = np.abs(rows[:, 0] - 2500) < 50
    model = api.train(points(rows[line]), **inputs)
    assert covered(predict(api, model, rows[~line]), rows[~line, 2]).mean() > 0.9
    own, other = widths(api.predict(model, [at(2500, 100), at(4000, 100)]))
    assert own < 12 and other > 5 * own


def test_a_coarse_grid_without_noise_does_not_vouch_for_its_gaps(api):
    def truth(speed, torque):  # synthetic: the ripple is zero on every measured line
        return (230 + 3000 / torque) * (1 + 0.015 * np.sin(np.pi * speed / 1000))

    given = [at(n, t, bsfc_g_kwh=truth(n, t)) for n in range(1000, 5001, 1000) for t in (20, 50, 100, 150)]
    answers = api.predict(api.train(given), [at(2500, 100), at(3000, 100)])
    assert covered(answers[:1], truth(2500, 100)).all() and widths(answers)[1] < 2


@pytest.mark.parametrize("method", ["auto", "gp", "kriging"])
def test_the_hondas_enriched_point_lies_within_its_interval(api, method):
    model = api.train(points(read(HONDA)), method=method)
    assert covered(api.predict(model, [at(1501, 174.6)]), 298.1).all()


def test_that_doubt_stays_near_the_point(api, honda_model):
    assert widths(api.predict(honda_model, [at(1501, 120), at(2500, 170)])).max() < 15


@pytest.mark.parametrize("place, factor", [((2500, 100), 1.3), ((3000, 300), 10)])
def test_a_mistake_within_the_map_or_past_all_reason_widens_nothing(api, place, factor):
    given = grid(noise=0.003)
    wrong = min(given, key=lambda p: abs(p["speed_rpm"] - place[0]) + abs(p["torque_nm"] - place[1]))
    wrong["bsfc_g_kwh"] *= factor
    assert widths(api.predict(api.train(given), [wrong]))[0] < 25
