"""Crashes, outages, a full disk and a shutdown lose nothing that was acknowledged."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness import HONDA, Client, eventually
from operations import (
    ENDLESS,
    EXPIRE_LEASES,
    LENGTHY,
    QUICK,
    await_ready,
    await_running,
    cluster,
    frozen,
    held_job,
    kill_postgres,
    metric,
    noisy_table,
    predict,
    signal_postgres,
    sql,
    submit,
)


def test_a_job_survives_the_death_of_the_service(new_service):
    service = new_service().start()
    honda = service.api.upload(HONDA)
    with held_job(service, honda, LENGTHY) as path:
        service.kill()
    api = service.start().api
    undisturbed = api.train(honda, **LENGTHY)
    assert predict(api, api.wait(path)).expect(200).body == predict(api, undisturbed).body


def test_the_private_database_is_restarted(new_service):
    service = new_service().start()
    honda = service.api.upload(HONDA)
    with held_job(service, honda, LENGTHY) as path:
        kill_postgres(service)
    eventually(lambda: "starting it again" in service.log)
    await_ready(service.api)
    assert service.api.get(f"/v1/datasets/{honda['id']}").json == honda
    assert service.api.wait(path)["status"] == "ready"


def test_cached_models_predict_while_the_database_is_away(new_service):
    host, replica = cluster(new_service, 1)
    api = replica.api
    model, doomed = api.train(HONDA), api.train(HONDA, **QUICK)
    used, unused = (
        Client(api.url, api.post("/v1/keys", {"name": "", "role": "read"}).json["key"]) for _ in range(2)
    )
    answer = predict(used, model).expect(200).body
    predict(api, doomed).expect(200)

    with frozen(host):
        kill_postgres(host)
        eventually(lambda: api.get("/readyz").status == 503)
        assert predict(api, model).body == predict(used, model).body == answer
        predict(unused, model).refused(503)
        for reply in (api.get("/v1/models"), api.post("/v1/datasets", HONDA)):
            assert reply.refused(503, "database") and reply.headers["Retry-After"]
        assert api.get("/healthz").status == 200 and metric(api, "bsfcd_database_up") == 0

    with frozen(replica):  # so that it misses the announcement
        await_ready(host.api)
        host.api.delete(f"/v1/models/{doomed['id']}").expect(204)
    await_ready(api)
    eventually(lambda: predict(api, doomed).status == 404)
    assert predict(unused, api.train(HONDA)).body == answer


def test_a_frozen_database_counts_as_away(new_service):
    service = new_service().start()
    api = service.api
    warm, cold = api.train(HONDA), api.train(HONDA)
    predict(api, warm).expect(200)
    path = submit(api, {"id": warm["dataset"]}, ENDLESS)
    await_running(api, path)
    signal_postgres(service, signal.SIGSTOP)
    try:
        predict(api, cold).refused(503)
        predict(api, warm).expect(200)
    finally:
        signal_postgres(service, signal.SIGCONT)
    await_ready(api)
    assert sql(service, "SELECT attempt FROM tasks") == "1"
    api.delete(path).expect(204)


def test_a_job_that_no_worker_has_room_for_fails(new_service):
    host, _ = cluster(new_service, 1, "--job-memory-mib=1")
    path = submit(host.api, host.api.upload(HONDA), {"method": "rf", "params": {"trees": 5000}})
    assert "limit is 1 MiB" in host.api.wait(path)["error"]


def test_a_job_that_keeps_killing_its_worker_fails_after_three_tries(new_service):
    host, worker = cluster(new_service, 1)
    path = submit(host.api, host.api.upload(HONDA), ENDLESS)
    for _ in range(3):
        eventually(lambda: metric(worker.api, "bsfcd_tasks_active"))
        worker.kill()
        sql(host, EXPIRE_LEASES)
        worker.start()
    job = host.api.wait(path)
    assert job["status"] == "failed" and "3 tries" in job["error"]
    host.api.get(f"{path}/map").refused(409, "failed")


def test_a_replica_does_not_take_over_its_own_task(new_service):
    service = new_service("--workers=2").start()
    path = submit(service.api, service.api.upload(HONDA), ENDLESS)
    await_running(service.api, path)
    sql(service, EXPIRE_LEASES + "; NOTIFY bsfcd, 'queued '")
    eventually(lambda: sql(service, "SELECT lease_until > now() FROM tasks") == "t")
    assert sql(service, "SELECT attempt FROM tasks") == "1"
    service.api.delete(path).expect(204)


def test_a_stalled_worker_cannot_add_a_second_result(new_service):
    host, stalled = cluster(new_service, 1)
    with ExitStack() as stall:
        with held_job(host, host.api.upload(HONDA), QUICK) as path:
            eventually(lambda: metric(stalled.api, "bsfcd_tasks_active"))
            stall.enter_context(frozen(stalled))
        sql(host, EXPIRE_LEASES)
        new_service(f"--database-url={host.database_url}").start()
        model = host.api.wait(path)
    eventually(lambda: metric(stalled.api, "bsfcd_tasks_active") == 0)
    assert model["status"] == "ready" and host.api.get(path).json == model
    assert metric(stalled.api, "bsfcd_tasks_total") == 0


def test_sigterm_answers_open_requests_and_hands_back_jobs(new_service):
    host, replica = cluster(new_service, 1)
    honda = host.api.upload(HONDA)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(submit, replica.api, honda, ENDLESS, headers={"Prefer": "wait=60"})
        eventually(lambda: metric(replica.api, "bsfcd_tasks_active"))
        replica.stop()
        assert host.api.get(waiting.result()).json["status"] == "running"
    assert sql(host, "SELECT tries, lease_until < now() FROM tasks") == "0|t"


@pytest.fixture
def small_disk(tmp_path):
    if (
        os.geteuid() != 0
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", tmp_path]).returncode
    ):
        pytest.skip("mounting a small file system needs root")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(small_disk):
    ballast = small_disk / "ballast"
    with pytest.raises(OSError), ballast.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))
    return ballast


def test_a_full_disk_is_a_clear_error(small_disk, new_service):
    api = new_service(f"--data-dir={small_disk}/data").start().api
    model = api.train(HONDA)
    ballast = fill(small_disk)
    api.post("/v1/datasets", HONDA).refused(507, "disk is full")
    predict(api, model).expect(200)
    ballast.unlink()
    assert api.upload(HONDA)["rows"] == 171


def test_deleting_makes_room_and_a_retry_needs_none(small_disk, new_service):
    api = new_service(f"--data-dir={small_disk}/data").start().api
    table, stored = noisy_table(20_000), []

    def upload():
        return api.post("/v1/datasets", table, headers={"Idempotency-Key": str(len(stored))})

    while (reply := upload()).status == 201:
        stored.append(reply.json["id"])
    reply.refused(507, "disk is full")
    last = stored.pop()
    assert upload().expect(201).json["id"] == last
    for name in stored:
        api.delete(f"/v1/datasets/{name}").expect(204)
    assert len(stored) >= 10
    for _ in range(len(stored) // 2):
        api.upload(table)


def test_a_service_starts_with_no_byte_free(small_disk, new_service):
    service = new_service(f"--data-dir={small_disk}/data").start()
    model, doomed = service.api.train(HONDA), service.api.upload(HONDA)
    service.stop()
    fill(small_disk)
    predict(service.start().api, model).expect(200)
    service.api.delete(f"/v1/datasets/{doomed['id']}").expect(204)
