"""Times the service through HTTP beside its peers, and prints Markdown tables.

usage: ./run bench [PART...]
The parts are auto, forest, swarm, network, serving, cores, jobs, survey and campaign.
"""

import json
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import peer_fits as peers
from campaign import campaign
from harness import HONDA, Client, eventually
from measure import (
    CLIENT_CORE,
    CORES,
    WORK_CORE,
    best_of,
    duration,
    heading,
    in_fresh_process,
    on_cores,
    peak_mib,
    reset_peak,
    row,
    serving,
    wrk,
)
from survey import survey
from whole_jobs import whole_jobs
from workloads import as_csv, design, engine, honda, monomials, served, synthetic

FIT_COLUMNS = [
    "work",
    "peer",
    "peer's fit",
    "our fit",
    "ratio",
    "through HTTP",
    "ratio",
    "MiB: peer, ours",
    "test MAPE %: peer, ours",
]
POINT = "/predict?speed_rpm=2500&torque_nm=120"
PAPER_METHODS = ["knn", "idw", "kriging", "mlp", "rf", "rf_pso"]


def upload(api, workload):
    return api.upload(as_csv(workload.train), inputs=",".join(workload.inputs))


def fit_row(label, peer, theirs, fit_seconds, http_seconds, mib, mape):
    seconds, peer_mib, peer_mape = theirs
    times = [
        cell for ours in (fit_seconds, http_seconds) for cell in (duration(ours), f"{seconds / ours:.1f}×")
    ]
    row(label, peer, duration(seconds), *times, f"{peer_mib:.0f}, {mib:.0f}", f"{peer_mape:.2f}, {mape:.2f}")


def compare_fit(label, workload, method, params, *rivals):
    """A row for each rival, which is a name, a timer from `peer_fits` and its options.

    Through HTTP means from the request to the stored model: queued, loaded, fitted and committed."""
    with serving() as service:
        api, models = service.api, []
        dataset = upload(api, workload)
        http_seconds, _ = best_of(
            lambda: models.append(api.train(dataset, method=method, params=params, validate=False))
        )
        mib = peak_mib(service.process.pid)
        ours = api.predict(models[0], workload.test[workload.inputs].to_dict("records"))
    mape = workload.mape([point["bsfc_g_kwh"] for point in ours])
    fit_seconds = min(model["fit_seconds"] for model in models)
    for peer, timer, options in rivals:
        seconds, peer_mib, predicted = in_fresh_process(timer, *workload.arrays(), options)
        theirs = (seconds, peer_mib, workload.mape(predicted))
        fit_row(label, peer, theirs, fit_seconds, http_seconds, mib, mape)


def rival(name, fit, **options):
    return name, partial(peers.timed, fit), options


def forest():
    heading("Forests", *FIT_COLUMNS)
    for workload, trees in [
        (monomials(64), 100),
        (monomials(300), 100),
        (design(), 100),
        (synthetic(100_000, 8), 10),
    ]:
        label = f"`rf`, {trees} trees, {len(workload.train):,}×{len(workload.inputs)}"
        params = {"trees": trees}
        rivals = rival("scikit-learn", peers.forest, **params), ("ranger", peers.ranger, params)
        compare_fit(label, workload, "rf", params, *rivals)


def swarm():
    heading("The swarm and the hold-out benchmark", *FIT_COLUMNS)
    compare_fit("`rf_pso`, Honda, 137×2", honda(), "rf_pso", {}, rival("scikit-learn", peers.tuned_forest))
    workload = synthetic(80)
    with serving() as service:
        request = {"dataset": upload(service.api, workload)["id"], "methods": PAPER_METHODS}
        seconds, result = best_of(lambda: service.api.job("/v1/benchmarks", request))
        mib = peak_mib(service.process.pid)
    splits = [[number - 1 for number in split["test_rows"]] for split in result["splits"]]
    theirs = in_fresh_process(peers.timed, peers.holdout_benchmark, *workload.arrays(), {"splits": splits})
    entries = result["results"]
    fit_seconds = sum(entry["fit_seconds"]["mean"] for entry in entries) * len(splits) / 3
    mape = sum(entry["mape_pct"]["mean"] for entry in entries) / len(entries)
    fit_row(
        "the paper's 6 methods × 30 splits, 80×2",
        "scikit-learn, PyTorch",
        theirs,
        fit_seconds,
        seconds,
        mib,
        mape,
    )


def network():
    heading("Networks", *FIT_COLUMNS)
    params = {"epochs": 1000}
    compare_fit(
        "`mlp`, 1,000 epochs, 3,600×5",
        design(),
        "mlp",
        params,
        rival("PyTorch", peers.plain_network, **params),
    )
    compare_fit("`psnn` whole, 3,600×5", design(), "psnn", {}, rival("PyTorch", peers.shared_network))


def auto():
    heading("The default method", *FIT_COLUMNS)
    for name, workload, load in [
        ("Honda, ", honda(), "torque_nm"),
        ("", design(every=4), "bmep_bar"),
        ("", design(), "bmep_bar"),
    ]:
        compare_fit(
            f"`auto`, {name}{len(workload.train):,}×{len(workload.inputs)}",
            workload,
            "auto",
            {},
            rival("GPyTorch", peers.fuel_process, load=workload.inputs.index(load)),
            rival("scikit-learn", peers.gaussian_process),
        )


@contextmanager
def peer_serving(database_url):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["uvicorn", "peer_server:app", f"--port={port}", "--log-level=warning", "--no-access-log"]
    with on_cores(WORK_CORE):
        process = subprocess.Popen(
            command, env={**os.environ, "DATABASE_URL": database_url, "PYTHONWARNINGS": "ignore"}
        )
    try:
        with socket.socket() as probe:
            eventually(lambda: probe.connect_ex(("127.0.0.1", port)) == 0, 120)
        yield Client(f"http://127.0.0.1:{port}"), process.pid
    finally:
        process.terminate()
        process.wait()


def serving_routes():
    heading("Serving", "work", "peer: FastAPI with", "peer", "ours", "ratio", "MiB: peer, ours")
    points = engine(100_000, seed=3).iloc[:, :2]
    batches = {"JSON": json.dumps({"points": points.to_dict("records")}).encode(), "CSV": as_csv(points)}
    with serving() as service, peer_serving(service.database_url) as (peer, peer_pid):
        sides = [(peer, peer_pid), (service.api, service.process.pid)]
        ids = {
            (method, name): service.api.train(as_csv(table), method=method)["id"]
            for name, table in served().items()
            for method in ("auto", "rf")
        }
        pairs = [
            ("auto", "Honda", "gp", "scikit-learn"),
            ("auto", "synthetic", "gp", "scikit-learn"),
            ("rf", "synthetic", "rf", "scikit-learn"),
            ("rf", "synthetic", "onnx", "ONNX Runtime"),
        ]

        def compare(label, library, paths, measure, show=duration):
            seconds, mib = [], []
            for (client, pid), path in zip(sides, paths):
                reset_peak(pid)
                seconds.append(measure(client, path))
                mib.append(f"{peak_mib(pid):.0f}")
            row(label, library, *map(show, seconds), f"{seconds[0] / seconds[1]:.1f}×", ", ".join(mib))

        def compare_models(label, route, *how):
            for method, data, theirs, library in pairs:
                compare(
                    f"{label}, `{method}`, {data}",
                    library,
                    [f"/v1/models/{name}{route}" for name in (f"{theirs}-{data}", ids[method, data])],
                    *how,
                )

        def request(verb, body=None, status=200):
            return lambda client, path: best_of(
                lambda: client.request(verb, path, body).expect(status), seconds=3
            )[0]

        compare_models(
            "one prediction",
            POINT,
            lambda client, path: 1 / wrk(client.url + path)[0],
            lambda each: f"{1 / each:,.0f}/s",
        )
        row("an empty handler", "", "", f"{wrk(service.url + '/healthz')[0]:,.0f}/s", "", "")
        compare_models("200×200 map", "/map?nx=200&ny=200", request("GET"))
        for form, body in batches.items():
            compare_models(f"100,000 predictions, {form}", "/predict", request("POST", body))
        million = as_csv(engine(1_000_000))
        compare(
            "upload of 1,000,000 rows", "pandas and COPY", ["/v1/datasets"] * 2, request("POST", million, 201)
        )


def cores():
    heading(
        "Two cores",
        "work, twice",
        "two processes",
        "two workers, at once",
        "efficiency",
        "in turn",
        "efficiency",
    )
    jobs = {
        "`rf`, 100 trees, 30,000×5": (
            synthetic(30_000, 5),
            "/v1/models",
            {"method": "rf", "validate": False},
        ),
        "`rf` with validation, 10,000×8": (synthetic(10_000, 8), "/v1/models", {"method": "rf"}),
        "default benchmark, 80×2": (synthetic(80), "/v1/benchmarks", {}),
    }
    with ExitStack() as stack, ThreadPoolExecutor(2) as threads:
        core_sets = (WORK_CORE, CLIENT_CORE, WORK_CORE | CLIENT_CORE)
        *singles, double = (stack.enter_context(serving(each)).api for each in core_sets)
        for label, (workload, path, request) in jobs.items():
            bodies = {api: {"dataset": upload(api, workload)["id"], **request} for api in (*singles, double)}

            def seconds(run_all, apis):
                return best_of(
                    lambda: list(run_all(lambda api: api.job(path, bodies[api]), apis)), seconds=4
                )[0]

            apart = seconds(threads.map, singles)
            together = seconds(threads.map, [double] * 2), seconds(map, [double] * 2)
            cells = (cell for time in together for cell in (duration(time), f"{100 * apart / time:.0f} %"))
            row(label, duration(apart), *cells)

        model = double.train(HONDA)
        endless = {
            "dataset": model["dataset"],
            "methods": [{"method": "mlp", "params": {"epochs": 1_000_000}}],
        }
        job = double.post("/v1/benchmarks", endless).expect(202).headers["Location"]
        _, latency = wrk(f"{double.url}/v1/models/{model['id']}{POINT}", connections=1, seconds=5)
        double.delete(job)
        print(f"\nWhile both workers train, the 99th percentile of a prediction is {duration(latency)}.")


PARTS = {
    "auto": auto,
    "forest": forest,
    "swarm": swarm,
    "network": network,
    "serving": serving_routes,
    "cores": cores,
    "jobs": whole_jobs,
    "survey": survey,
    "campaign": campaign,
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    print(f"{re.search(r'model name.*: (.*)|$', Path('/proc/cpuinfo').read_text())[1]}, {len(CORES)} cores")
    os.sched_setaffinity(0, CLIENT_CORE)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
