"""What the tests of jobs, replicas and failures share."""

import os
import re
import signal
import socket
import struct
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from harness import HONDA, KEY, eventually

MIB = 1 << 20
# Of `slow_model`: half a minute of one core.
SLOW_MAP = "/map?nx=1000&ny=1000&outside=fill"
AT = {"speed_rpm": 2500, "torque_nm": 120}
QUICK = {"method": "knn"}
ENDLESS = {"method": "mlp", "params": {"epochs": 1_000_000}}
# Long enough to be interrupted while it computes, short enough to be awaited.
LENGTHY = {"method": "mlp", "params": {"epochs": 2000, "hidden": [30, 30]}, "validate": False}
EXPIRE_LEASES = "UPDATE tasks SET lease_until = '-infinity'"


def submit(api, dataset, recipe, **options):
    """The path of a new model."""
    reply = api.post("/v1/models", {"dataset": dataset["id"], **recipe}, **options)
    return reply.expect(202).headers["Location"]


def await_running(api, path):
    eventually(lambda: api.get(path).json["status"] != "queued")
    assert api.get(path).json["status"] == "running"


@contextmanager
def held_job(service, dataset, recipe):
    """The path of a model that is running. Until the block ends, no worker can load its data or store it."""
    service.api.get(f"/v1/datasets/{dataset['id']}/points", limit=1).expect(200)  # which loads it here
    command = ["psql", "-XAtq", service.database_url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:
        print("BEGIN; LOCK chunks; SELECT 'locked';", file=psql.stdin, flush=True)
        assert psql.stdout.readline() == "locked\n"
        path = submit(service.api, dataset, recipe)
        await_running(service.api, path)
        yield path


def within(seconds, attempt):
    """For what the service gives up after so many seconds: an attempt may fail only if it took that long."""

    def timed():
        start, succeeded = time.monotonic(), attempt()
        assert succeeded or time.monotonic() - start >= seconds
        return succeeded

    eventually(timed)


def predict(api, model):
    return api.get(f"/v1/models/{model['id']}/predict", **AT)


def await_ready(api):
    eventually(lambda: api.get("/readyz").status == 200)


def metric(api, name):
    lines = api.get("/metrics").expect(200).text.splitlines()
    return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))


def sql(service, statement):
    command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", service.database_url, "-c", statement]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def children(pid):
    listed = subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True, text=True)
    return [int(child) for child in listed.stdout.split()]


def postmaster(service):
    return int((service.data_dir / "postgres/data/postmaster.pid").read_text().split()[0])


def signal_postgres(service, number):
    """Every process of the service's private PostgreSQL."""
    parent = postmaster(service)
    os.kill(parent, signal.SIGSTOP)  # so that it starts no more of them
    for pid in [*children(parent), parent]:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def kill_postgres(service):
    signal_postgres(service, signal.SIGKILL)


@contextmanager
def frozen(service):
    service.process.send_signal(signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, service.process.pid, os.WSTOPPED)
        yield
    finally:
        service.process.send_signal(signal.SIGCONT)


def cluster(new_service, count, *flags, first_start=False):
    """A service that only hosts the database, and replicas that share it."""
    host = new_service("--workers=0", first_start=first_start).start()
    return host, *(new_service(f"--database-url={host.database_url}", *flags).start() for _ in range(count))


def raw_connection(service, text="", timeout=20):
    connection = socket.create_connection(("127.0.0.1", int(service.url.rpartition(":")[2])), timeout)
    connection.sendall(text.encode())
    return connection


def pending_get(service, path):
    """A connection that has sent the request, and that closing resets."""
    request = f"GET {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n\r\n"
    connection = raw_connection(service, request, timeout=120)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    return connection


def slow_model(api):
    """Its path."""
    return "/v1/models/" + api.train(HONDA, method="rf", params={"trees": 4000}, validate=False)["id"]


def noisy_table(rows, settings=0):
    """Synthetic, as CSV."""
    chance = np.random.default_rng(rows)
    speed, torque = chance.uniform(1000, 5000, rows), chance.uniform(20, 200, rows)
    bsfc = (215 + speed / 200 + 3000 / torque) * chance.normal(1, 0.01, rows)
    values = np.column_stack([speed, torque, bsfc, chance.uniform(0, 9, (rows, settings))])
    header = "speed_rpm,torque_nm,bsfc_g_kwh" + "".join(
        f",valve_{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"[:settings]
    )
    return header + "\n" + (",".join(["%.2f"] * (3 + settings)) + "\n") * rows % tuple(values.ravel())


def is_sanitized(service):
    """A sanitizer multiplies memory and time."""
    return "san.so" in Path(f"/proc/{service.process.pid}/maps").read_text()


def peak_bytes(service, measure="VmHWM"):
    return (
        int(re.search(measure + r":\s*(\d+)", Path(f"/proc/{service.process.pid}/status").read_text())[1])
        << 10
    )


def cpu_seconds(service):
    fields = Path(f"/proc/{service.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
