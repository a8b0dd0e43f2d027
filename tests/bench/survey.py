"""Every method and route, without a peer, on a small input and on ten and a hundred times as much."""

from measure import CORES, best_of, duration, heading, row, serving
from workloads import FULL_LOAD, as_csv, engine

ROWS = (230, 2300, 23_000)
CELLS = ((23, 17), (71, 55), (230, 170))
FEWER_EPOCHS = {"mlp": {"epochs": 500}, "psnn": {"epochs": 500, "head_epochs": 400}}


def timed(call):
    return duration(best_of(lambda: call().expect(200), seconds=0.3)[0])


def survey_method(service, method, dataset):
    api, params = service.api, FEWER_EPOCHS.get(method, {})
    request = {"dataset": dataset["id"], "method": method, "params": params}
    seconds, reply = best_of(
        lambda: api.post("/v1/models", request, headers={"Prefer": "wait=60"}), seconds=0.3
    )
    if reply.status == 422:
        return "refused"
    assert reply.expect(201).json["status"] == "ready", reply.text
    drawn = timed(lambda: api.get(reply.headers["Location"] + "/map", nx=100, ny=100))
    return f"{duration(seconds)}; {drawn}"


def survey():
    with serving(set(CORES[:2])) as service:
        api = service.api
        tables = [engine(rows, seed=rows) for rows in ROWS]
        datasets = [api.upload(as_csv(table), full_load=FULL_LOAD) for table in tables]
        heading(
            "Training with validation; a 100×100 map",
            "method",
            *(f"{rows:,} rows" for rows in ROWS),
        )
        for method in (listed["name"] for listed in api.get("/v1/methods").json["items"]):
            label = f"`{method}`" + (", a twentieth of the epochs" if method in FEWER_EPOCHS else "")
            row(label, *(survey_method(service, method, dataset) for dataset in datasets))

        model = f"/v1/models/{api.train(datasets[0])['id']}"
        heading("Other routes, on `auto` from 230 rows", "route", "small", "10 times", "100 times")
        for form in ("csv", "csv_long", "xlsx", "mat", "vmap", "dcm", "html"):
            times = (timed(lambda: api.get(f"{model}/map", format=form, nx=nx, ny=ny)) for nx, ny in CELLS)
            row(f"`{form}`, from 23×17 cells", *times)
        lines = [
            {"at": [{"power_kw": 5 + 100 * step / count} for step in range(count)]} for count in (3, 30, 300)
        ]
        row(
            "`optimize`, from 3 powers",
            *(timed(lambda: api.post(f"{model}/optimize", line)) for line in lines),
        )
        paths = [f"/v1/datasets/{dataset['id']}/points" for dataset in datasets]
        row("points as CSV, from 230 rows", *(timed(lambda: api.get(path, format="csv")) for path in paths))
