"""Fuel and work over a time trace."""

import re

import numpy as np
import pytest
from scipy.integrate import trapezoid
from synthetic_engine import FULL_LOAD, willans_points


@pytest.fixture(scope="module")
def engine(api):
    return api.train(api.upload({"points": willans_points(), "full_load": FULL_LOAD}), method="gp")


def run(api, model, samples, **query):
    points = [{"time_s": time, "speed_rpm": speed, "torque_nm": torque} for time, speed, torque in samples]
    return api.post(f"/v1/models/{model['id']}/cycle", {"points": points}, **query)


def test_uneven_steps_integrate_the_predictions(api, engine):
    random = np.random.default_rng(3)
    time = np.cumsum(random.exponential(1, 400))
    speed, torque = random.uniform(1000, 5000, 400), random.uniform(-30, 190, 400)
    totals = run(api, engine, zip(time, speed, torque)).expect(200).json
    at = api.predict(engine, [{"speed_rpm": n, "torque_nm": t} for n, t in zip(speed, torque)])
    fuel = trapezoid([point["fuel_g_h"] for point in at], time) / 3600
    work = trapezoid(np.maximum(torque, 0) * speed * np.pi / 30000, time) / 3600
    assert [totals["fuel_g"], totals["work_kwh"], totals["bsfc_g_kwh"]] == pytest.approx(
        [fuel, work, fuel / work]
    )
    for share, flag in (("outside_time_pct", "inside"), ("unreachable_time_pct", "reachable")):
        assert totals[share] == pytest.approx(
            100 * trapezoid([1 - point[flag] for point in at], time) / np.ptp(time)
        )


def test_only_idle_burns_fuel_among_idle_overrun_and_standstill(api, engine):
    samples = [(0, 0, 0), (50, 0, 0), (50, 1000, 0), (80, 1000, 0), (80, 3000, -40), (100, 3000, -40)]
    totals = run(api, engine, samples).expect(200).json
    (idle,) = api.predict(engine, [{"speed_rpm": 1000, "torque_nm": 0}])
    assert totals["fuel_g"] == pytest.approx(idle["fuel_g_h"] * 30 / 3600) and idle["fuel_g_h"] > 0
    assert (totals["work_kwh"], totals["bsfc_g_kwh"]) == (0, None)
    assert (totals["engine_off_time_pct"], totals["overrun_time_pct"]) == (50, 20)


def test_a_file_may_give_power_and_an_option_may_hold_an_input(api, engine):
    table = "time [s],power [kW]\n0,20\n1800,20\n"
    totals = api.post(f"/v1/models/{engine['id']}/cycle", table, speed_rpm=2000).expect(200).json
    (point,) = api.predict(engine, [{"speed_rpm": 2000, "power_kw": 20}])
    assert [totals["work_kwh"], totals["bsfc_g_kwh"]] == pytest.approx([10, point["bsfc_g_kwh"]])


def test_a_bad_trace_names_its_row(api, engine):
    backwards = run(api, engine, [(0, 2000, 50), (2, 2000, 50), (1, 2000, 50)]).refused(422, "backwards")
    assert (backwards["row"], backwards["column"]) == (3, "time_s")
    assert run(api, engine, [(0, 2000, 50), (None, 2000, 50), (2, 2000, 50)]).refused(422)["row"] == 2
    assert run(api, engine, [(0, 2000, 50), (1, 2000, None), (2, 2000, 50)]).refused(422)["row"] == 2
    run(api, engine, [(0, 2000, 50)]).refused(422, "two samples")
    api.post(f"/v1/models/{engine['id']}/cycle", "speed_rpm,torque_nm\n2000,50\n").refused(422, "time_s")


def test_the_whtc_burns_what_its_file_says(api, reference_data):
    model = api.train(reference_data / "files" / "Demo_Map.vmap")
    # The file has no fuel at any negative torque, which is what the model gives under full motoring.
    trace = re.sub(r",-[\d.]+,", ",-500,", (reference_data / "files" / "Demo_WHTC_Mes.csv").read_text())
    reply = api.post(f"/v1/models/{model['id']}/cycle", trace)
    assert reply.expect(200).json["fuel_g"] == pytest.approx(3076, rel=0.02)
