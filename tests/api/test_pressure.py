"""Memory, time and the disk stay within their bounds, and small requests pass beside large ones."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from harness import HONDA, KEY, eventually
from operations import (
    ENDLESS,
    MIB,
    QUICK,
    SLOW_MAP,
    frozen,
    is_sanitized,
    metric,
    noisy_table,
    peak_bytes,
    pending_get,
    predict,
    slow_model,
    within,
)

LONG_CURVE = {
    "points": [{"speed_rpm": 2000, "torque_nm": 100, "bsfc_g_kwh": 250}],
    "full_load": [{"speed_rpm": 900 + step / 2, "torque_nm": 250} for step in range(10_000)],
}


def reserved(api):
    """Besides the cache, and the request that asks."""
    return metric(api, "bsfcd_memory_reserved_bytes") - metric(api, "bsfcd_cache_bytes")


def await_large_requests(service, count):
    eventually(lambda: metric(service.api, "bsfcd_large_requests") == count)


def read_in_parallel(service, path, count):
    """How often each pair of status and size came."""

    def read(_):
        with closing(service.api.connect()) as connection:
            connection.request("GET", path, headers={"Authorization": f"Bearer {KEY}"})
            response = connection.getresponse()
            return response.status, len(response.read())

    with ThreadPoolExecutor(count) as threads:
        answers = Counter(threads.map(read, range(count)))
    assert {status for status, _ in answers} <= {200, 429}
    return answers


def test_parallel_large_reads_take_turns(api, replica):
    dataset = api.upload(noisy_table(10_000))
    request = {
        "dataset": dataset["id"],
        "methods": [{"method": "polynomial"}],
        "repeats": 40,
        "holdout": [0.3],
    }
    path = f"/v1/benchmarks/{api.job('/v1/benchmarks', request)['id']}/predictions"
    own = replica("--memory-mib=128")
    size = len(own.api.get(path).expect(200).body)
    answers = read_in_parallel(own, path, 24)
    assert 24 * size > 3 * 128 * MIB and answers[200, size] > (0 if is_sanitized(own) else 12)
    assert is_sanitized(own) or peak_bytes(own) < 128 * MIB * 8 / 5
    eventually(lambda: reserved(own.api) < MIB)


def test_parallel_lists_of_long_documents_take_turns(api, replica):
    for _ in range(4):
        api.upload({**LONG_CURVE, "name": "listed in parallel"})
    own = replica("--memory-mib=128")
    answers = read_in_parallel(own, "/v1/datasets?q=listed+in+parallel", 4 if is_sanitized(own) else 24)
    assert any(status == 200 and size > MIB for status, size in answers)
    assert is_sanitized(own) or peak_bytes(own) < 128 * MIB * 8 / 5


def test_parallel_downloads_of_points_take_turns(api, replica):
    path = f"/v1/datasets/{api.upload(noisy_table(100_000, 12))['id']}/points?format=csv"
    own = replica("--memory-mib=128")
    answers = read_in_parallel(own, path, 4 if is_sanitized(own) else 24)
    assert any(status == 200 for status, _ in answers)
    assert is_sanitized(own) or peak_bytes(own) < 128 * MIB * 8 / 5


def test_the_cache_counts_documents_at_their_size(api, replica):
    own = replica("--cache-mib=16")
    before = metric(own.api, "process_resident_memory_bytes")
    for _ in range(16):
        dataset = api.upload(LONG_CURVE)
        own.api.get(f"/v1/datasets/{dataset['id']}/points").expect(200)
        assert 2 * MIB < metric(own.api, "bsfcd_cache_bytes") <= 16 * MIB
    assert is_sanitized(own) or metric(own.api, "process_resident_memory_bytes") - before < 40 * MIB


def test_a_forest_is_held_once(new_service):
    service = new_service().start()
    dataset, idle = service.api.upload(noisy_table(5000)), peak_bytes(service)
    trees = 100 if is_sanitized(service) else 1000
    model = service.api.train(dataset, method="rf", params={"trees": trees}, validate=False)
    trained = peak_bytes(service)
    service.stop()
    api = service.start().api
    predict(api, model).expect(200)
    size = metric(api, "bsfcd_cache_bytes")
    assert size > 40 * MIB * trees / 1000
    assert is_sanitized(service) or max(trained, peak_bytes(service)) - idle < 1.4 * size


def test_what_can_never_fit_is_refused_and_the_cache_gives_way(api, honda_model, replica):
    own = replica("--memory-mib=16", "--cache-mib=16").api
    own.get(f"/v1/models/{honda_model['id']}/map", nx=1000, ny=1000).refused(422, "14 MiB", "--memory-mib")
    for _ in range(5):
        own.get(f"/v1/datasets/{api.upload(noisy_table(60_000))['id']}/points", limit=1).expect(200)
    predict(own, honda_model).expect(200)
    assert reserved(own) < MIB


def test_stalled_downloads_leave_room_for_others(api, replica):
    model = api.train(HONDA, method="polynomial")
    own = replica("--memory-mib=256", "--client-timeout-s=600")
    path = f"/v1/models/{model['id']}/map?nx=800&ny=800&outside=fill"
    with ExitStack() as stalled:
        statuses = [stalled.enter_context(pending_get(own, path)).recv(12)[9:] for _ in range(7)]
        assert statuses[0] == b"200" and statuses[-1] == b"429"
        own.api.get(f"/v1/models/{model['id']}/map").expect(200)
        assert own.api.train(own.api.upload(noisy_table(20_000)), method="polynomial")
    eventually(lambda: reserved(own.api) < MIB)


def test_small_requests_pass_long_ones(api, honda_model, replica):
    own, path = replica(), slow_model(api) + SLOW_MAP
    with ExitStack() as long_ones:
        for _ in range(40):
            long_ones.enter_context(pending_get(own, path))
        await_large_requests(own, 40)
        own.api.get(f"/v1/models/{honda_model['id']}/map", nx=2, ny=2).expect(200)
        own.api.upload(HONDA)
        assert own.log.count("/map") == 1


def test_a_client_that_leaves_the_queue_causes_no_work(api, replica):
    path = f"/v1/datasets/{api.upload(noisy_table(100_000, 12))['id']}/points"
    own, slow = replica("--memory-mib=512"), slow_model(api) + SLOW_MAP
    own.api.get(path, limit=1).expect(200)
    with pending_get(own, slow), pending_get(own, slow):
        await_large_requests(own, 2)  # which hold both places
        with pending_get(own, f"{path}?format=csv"):
            await_large_requests(own, 3)
        eventually(lambda: f'"path":"{path}","status":499' in own.log)
        assert "/map" not in own.log


def test_sparse_columns_give_short_pages_and_a_small_report(api):
    names = [f"{'sensor_' * 11}{number}" for number in range(500)]
    lines = noisy_table(3000).splitlines()
    rows = (f"{line}{',' * (row % 500 + 1)}1{',' * (499 - row % 500)}" for row, line in enumerate(lines[1:]))
    dataset = api.upload("\n".join([",".join([lines[0], *names]), *rows]))
    path = f"/v1/datasets/{dataset['id']}/points"
    page = api.get(path).expect(200)
    assert len(page.body) < 16 * MIB and page.json["next"] == str(len(page.json["points"]))
    assert len(api.get(path, sample=3000).expect(200).body) < 16 * MIB
    model = api.train(dataset, inputs=["speed_rpm", "torque_nm"], **QUICK)
    assert len(api.get(f"/v1/models/{model['id']}/map", format="html").expect(200).body) < 5 * MIB


def test_a_request_is_stopped_at_the_time_that_it_has_spent(api, replica):
    """The service is paused meanwhile, as on a machine that is far slower than the estimate."""
    model = api.train(api.upload(noisy_table(40_000, 8), inputs="all"), method="idw", validate=False)
    own, path = replica("--max-request-s=1", "--workers=1"), f"/v1/models/{model['id']}/predict"
    own.api.post(path, noisy_table(20_000, 8)).refused(422, "would take")

    def refusal_after_a_pause():
        """None if the answer came before the pause."""
        with ThreadPoolExecutor(1) as thread:
            answer = thread.submit(own.api.post, path, noisy_table(4000, 8))
            eventually(lambda: answer.done() or metric(own.api, "bsfcd_large_requests"))
            with frozen(own):
                time.sleep(1.1)
        return answer.result() if answer.result().status != 200 else None

    eventually(refusal_after_a_pause).refused(422, "stopped at the limit of 1 s")
    within(1, lambda: own.api.post(path, noisy_table(10, 8)).status == 200)


def test_a_job_is_stopped_at_its_limit(new_service):
    api = new_service("--max-job-s=1", "--workers=1").start().api
    dataset = api.upload(HONDA)["id"]
    assert "--max-job-s" in api.job("/v1/models", {"dataset": dataset, **ENDLESS})["error"]
    request = {"dataset": dataset, "methods": [ENDLESS], "repeats": 10, "holdout": [0.2]}
    assert "--max-job-s" in str(api.job("/v1/benchmarks", request))
