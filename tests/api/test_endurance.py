"""Random kills and sustained load. These are the short forms; docs/operations.md gives the long ones."""

import http.client
import itertools
import json
import os
import random
import resource
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from harness import BINARY, HONDA, KEY, Client
from operations import (
    EXPIRE_LEASES,
    MIB,
    QUICK,
    await_ready,
    cluster,
    kill_postgres,
    metric,
    noisy_table,
    peak_bytes,
    predict,
    sql,
)

KILLS = int(os.environ.get("BSFCD_TEST_KILLS", 4))
LOAD_SECONDS = int(os.environ.get("BSFCD_TEST_LOAD_SECONDS", 3))
CONNECTIONS = 200
RECIPES = [QUICK, {"method": "gp"}, {"method": "rf"}, {"method": "mlp", "params": {"epochs": 300}}]


@contextmanager
def in_background(work, count):
    """Runs work(number, stop) on threads until the block ends, and then raises what they raised."""
    stop = threading.Event()
    with ThreadPoolExecutor(count) as threads:
        futures = [threads.submit(work, number, stop) for number in range(count)]
        try:
            yield
        finally:
            stop.set()
        for future in futures:
            future.result()


def test_random_kills_lose_nothing_and_double_nothing(new_service):
    host, *replicas = cluster(new_service, 2, "--workers=1", first_start=True)
    datasets, models = [], []

    def post_until_acknowledged(chance, path, body, name):
        for _ in range(2000):
            try:
                reply = Client(chance.choice(replicas).url).post(
                    path, body, headers={"Idempotency-Key": name}
                )
                if reply.status != 503:
                    assert reply.status in (201, 202), reply.text
                    return reply.json
            except (OSError, http.client.HTTPException):
                pass
            time.sleep(0.05)
        raise AssertionError("the service did not come back")

    def upload_and_train(number, stop):
        chance = random.Random(number)
        for turn in itertools.takewhile(lambda _: not stop.wait(0.2), itertools.count()):
            datasets.append(
                dataset := post_until_acknowledged(chance, "/v1/datasets", HONDA, f"d{number}-{turn}")
            )
            recipe = {"dataset": dataset["id"], **chance.choice(RECIPES)}
            models.append(post_until_acknowledged(chance, "/v1/models", recipe, f"m{number}-{turn}"))

    chance = random.Random(0)
    victims = list(itertools.islice(itertools.cycle([*replicas, host]), KILLS))
    chance.shuffle(victims)
    with in_background(upload_and_train, 3):
        for victim in victims:
            time.sleep(chance.uniform(0.3, 1))
            if victim is host:
                kill_postgres(host)
                await_ready(host.api)
            else:
                victim.kill()
                victim.start()

    sql(host, EXPIRE_LEASES)  # in place of waiting for that
    assert sql(host, "SELECT count(*) FROM resources") == str(len(datasets) + len(models)) and models
    for dataset in datasets:
        assert len(host.api.get(f"/v1/datasets/{dataset['id']}/points").expect(200).json["points"]) == 171
    answers, given_up = {}, 0
    for model in models:
        ended = host.api.wait(f"/v1/models/{model['id']}")
        # Among many kills, a few jobs are hit in all their tries.
        if ended["status"] == "failed" and "in each of 3 tries" in ended["error"]:
            given_up += 1
            continue
        assert ended["status"] == "ready"
        answer = predict(host.api, model).expect(200).body
        assert answers.setdefault(model["method"], answer) == answer
    assert sql(host, "SELECT count(*) FROM jobs") == "0" and given_up <= KILLS // 10
    print(f"{KILLS} kills, {len(datasets)} data sets, {len(models)} models, {given_up} of them given up")


def test_mixed_load_gives_no_server_error_and_no_growth(new_service):
    api = new_service(first_start=True).start().api
    paths = [f"/v1/models/{api.train(HONDA, **recipe)['id']}" for recipe in RECIPES]
    batch = json.dumps({"points": [{"speed_rpm": 1000 + 10 * i, "torque_nm": 20 + i} for i in range(100)]})
    tallies = [Counter() for _ in range(CONNECTIONS)]

    def use(number, stop):
        chance, connection = random.Random(number), api.connect()

        def call(verb, path, body=None):
            connection.request(verb, path, body, {"Authorization": f"Bearer {KEY}", "Prefer": "wait=5"})
            response = connection.getresponse()
            tallies[number][response.status] += 1
            return response.read()

        def train_and_delete():
            dataset = json.loads(call("POST", "/v1/datasets", HONDA.read_bytes()))["id"]
            call("POST", "/v1/models", json.dumps({"dataset": dataset, **chance.choice(RECIPES)}))
            call("DELETE", f"/v1/datasets/{dataset}?cascade=true")

        actions = {
            lambda: call("GET", chance.choice(paths) + "/predict?speed_rpm=2500&torque_nm=120"): 70,
            lambda: call("POST", chance.choice(paths) + "/predict", batch): 10,
            lambda: call(
                "GET", chance.choice(paths) + "/map?format=" + chance.choice(["json", "xlsx", "mat"])
            ): 8,
            lambda: call("POST", chance.choice(paths) + "/optimize", '{"at": [{}]}'): 2,
            lambda: call("GET", "/v1/models?limit=10"): 8,
            train_and_delete: 2,
        }
        while not stop.wait(chance.uniform(0, 0.2)):
            chance.choices(list(actions), list(actions.values()))[0]()
        connection.close()

    resident = []
    with in_background(use, CONNECTIONS):
        for _ in range(LOAD_SECONDS):
            time.sleep(1)
            resident.append(metric(api, "process_resident_memory_bytes") / 2**20)

    statuses = sum(tallies, Counter())
    assert statuses and set(statuses) <= {200, 201, 202, 204}, statuses
    if LOAD_SECONDS >= 60:  # less is all warming up
        fifth = LOAD_SECONDS // 5
        early, late = statistics.median(resident[fifth : 2 * fifth]), statistics.median(resident[-fifth:])
        print(f"{dict(statuses)}; resident MiB: {early:.0f} in the second fifth, {late:.0f} in the last")
        assert late < 1.1 * early


def test_the_largest_requests_stay_within_a_cap_on_memory(new_service):
    """The short form is a tenth of the size. The service finds the cap, and picks its settings from it."""
    cap, scale = 2 << 30, 1 if LOAD_SECONDS >= 60 else 10
    if b"libasan" in BINARY.read_bytes() or b"libtsan" in BINARY.read_bytes():
        pytest.skip("a sanitizer reserves terabytes")
    service = new_service(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))).start()
    api, rows = service.api, 1_000_000 // scale
    long_table, dense_table = (
        noisy_table(rows, 8).encode(),
        b"speed_rpm,torque_nm,bsfc_g_kwh"
        + b"".join(b",c%d" % column for column in range(17))
        + b"\n"
        + (b"2000,100,250" + b",1" * 17 + b"\n") * rows,
    )
    points = json.dumps({"points": [{"speed_rpm": 2000, "torque_nm": 100}] * (400_000 // scale)}).encode()
    dataset = api.upload(long_table, inputs="speed_rpm,torque_nm")["id"]
    model = "/v1/models/" + api.train(HONDA, method="polynomial")["id"]
    compared = {"methods": [{"method": "polynomial"}], "repeats": 100 // scale, "holdout": [0.2]}
    benchmark = api.job("/v1/benchmarks", {"dataset": api.upload(noisy_table(40_000))["id"], **compared})[
        "id"
    ]
    largest_map = f"{model}/map?nx=1000&ny={1000 // scale}&outside=fill&format="
    large = [
        ("POST", "/v1/datasets", long_table),
        ("POST", "/v1/datasets", dense_table),
        ("POST", f"{model}/predict", long_table),
        ("POST", f"{model}/predict", points),
        ("POST", "/v1/models", json.dumps({"dataset": dataset, "method": "polynomial"}).encode()),
        ("GET", f"/v1/datasets/{dataset}/points?format=csv", None),
        ("GET", f"/v1/benchmarks/{benchmark}/predictions", None),
        ("GET", "/v1/benchmarks", None),
        *(("GET", largest_map + form, None) for form in ("json", "csv_long", "xlsx", "mat", "html")),
    ]
    small = [
        ("GET", f"{model}/predict?speed_rpm=2500&torque_nm=120", None),
        ("GET", f"{model}/map", None),
        ("POST", "/v1/datasets", HONDA.read_bytes()),
    ]
    for_small, for_large, delays = [], [], []

    def ask(verb, path, body):
        connection = api.connect(300)
        connection.request(verb, path, body, {"Authorization": f"Bearer {KEY}", "Prefer": "wait=60"})
        response = connection.getresponse()
        while response.read(MIB):
            pass
        connection.close()
        if "Location" in response.headers:
            api.delete(response.headers["Location"])
        return response.status

    def use(number, stop):
        chance, is_small = random.Random(number), number < 4
        while not stop.is_set():
            start, status = time.monotonic(), ask(*chance.choice(small if is_small else large))
            (for_small if is_small else for_large).append(status)
            if is_small:
                delays.append(time.monotonic() - start)
            stop.wait(chance.uniform(5, 15) if status == 429 else 0.2)

    with in_background(use, CONNECTIONS // scale):
        time.sleep(LOAD_SECONDS)
    print(
        f"small {Counter(for_small)}, median {statistics.median(delays):.2f} s, slowest {max(delays):.2f} s"
    )
    print(f"large {Counter(for_large)}; peak resident MiB: {peak_bytes(service) // MIB}")
    assert set(for_small) <= {200, 201} and {200} <= set(for_large) <= {200, 201, 202, 429}
    if scale == 1:
        alone = [(*request[:2], ask(*request)) for request in large]
        assert all(status < 300 for *_, status in alone), alone
