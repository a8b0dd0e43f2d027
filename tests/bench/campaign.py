"""The routes of a campaign, each on a small input and on ten times as much. All data is synthetic."""

import numpy as np
from measure import CORES, best_of, duration, heading, peak_mib, reset_peak, row, serving
from workloads import FULL_LOAD, as_csv, engine, with_emissions

SETTINGS = 3
NOX = "nox_g_kwh"


def weighted_modes(count):
    points = engine(count, seed=5).iloc[:, :2] * 0.6 + [1300, 50]
    return points.assign(weight=1 / count).to_dict("records")


def square_grid(cells):
    side = round(cells**0.5)
    return {
        "speed_rpm": np.linspace(1500, 5000, side).tolist(),
        "torque_nm": np.linspace(50, 210, side).tolist(),
    }


def calls(api):
    """By its label, the smaller size of each, and what turns a size into a call to time."""

    def upload(rows, settings=0, seed=11):
        table = with_emissions(engine(rows, settings, seed)) if settings else engine(rows, seed=seed)
        return api.upload(as_csv(table), full_load=FULL_LOAD, inputs="all")

    def path(model):
        return f"/v1/models/{model['id']}"

    def post(route, body=None, status=200):
        return lambda: api.request("POST", route, body).expect(status)

    def get(route):
        return lambda: api.get(route).expect(200)

    def train(dataset, **request):
        return lambda: api.train(dataset, **request)

    def trace(samples):
        return as_csv(engine(samples).iloc[:, :2].assign(time_s=range(samples)))

    def export(query, cells):
        side = round(cells**0.5)
        return get(f"{plain}/map?{query}&nx={side}&ny={side}")

    former = api.train(upload(150, seed=12))
    plain, tuned = path(api.train(upload(150))), path(api.train(upload(300, SETTINGS), targets="all"))
    space = {"speed_rpm": [800, 6000], "torque_nm": [15, 250]}
    wider = {**space, **{f"setting_{number}": [0, 1] for number in range(SETTINGS)}}
    limit = [{"response": NOX, "max": 3}]
    return {
        "a plan, by its points": (20, lambda n: post("/v1/plans", {"count": n, "bounds": space})),
        "a plan with 3 settings, by its points": (
            50,
            lambda n: post("/v1/plans", {"count": n, "bounds": wider}),
        ),
        "`suggest`, by its points": (10, lambda n: post(f"{plain}/suggest", {"count": n})),
        "training with a prior, by rows": (12, lambda n: train(upload(n), prior=former["id"])),
        "training 3 responses on 5 inputs, by rows": (
            200,
            lambda n: train(upload(n, SETTINGS), targets="all"),
        ),
        "revising a data set, by rows": (
            10_000,
            lambda n: post("/v1/datasets", {"revises": upload(n)["id"], "exclude": [7]}, 201),
        ),
        "a cycle with its interval, by samples": (1800, lambda n: post(f"{plain}/cycle", trace(n))),
        "a cycle against a baseline, by samples": (
            1800,
            lambda n: post(f"{plain}/cycle?baseline={former['id']}", trace(n)),
        ),
        "a map against a baseline, by cells": (2500, lambda n: export(f"baseline={former['id']}", n)),
        "a table of best settings under a limit, by cells": (
            25,
            lambda n: post(f"{tuned}/optimize", {"grid": square_grid(n), "constraints": limit}),
        ),
        "best settings under a limit on the total, by modes": (
            5,
            lambda n: post(f"{tuned}/optimize", {"at": weighted_modes(n), "totals": limit}),
        ),
        "a trade-off front of 8 points, by modes": (
            3,
            lambda n: post(
                f"{tuned}/optimize", {"at": weighted_modes(n), "trade_off": {"response": NOX, "count": 8}}
            ),
        ),
        "`breakpoints=best`, by cells": (64, lambda n: export("breakpoints=best", n)),
        "a C file, by cells": (400, lambda n: export("format=c", n)),
        "an FMU, by cells": (400, lambda n: export("format=fmu", n)),
        "downloading a model, by rows": (150, lambda n: get(f"{path(api.train(upload(n)))}/file")),
        "uploading a model, by rows": (
            150,
            lambda n: post("/v1/models", api.get(f"{path(api.train(upload(n)))}/file").body, 201),
        ),
    }


def campaign():
    heading("A campaign, on two cores", "work", "size", "time", "at 10 times the size", "peak MiB")
    with serving(set(CORES[:2]), "--cache-mib=32") as service:
        for label, (size, prepare) in calls(service.api).items():
            times, peaks = [], []
            for call in map(prepare, (size, 10 * size)):
                reset_peak(service.process.pid)
                times.append(duration(best_of(call, seconds=0.5)[0]))
                peaks.append(f"{peak_mib(service.process.pid):.0f}")
            row(label, f"{size:,}", *times, ", ".join(peaks))
