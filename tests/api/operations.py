"""What the tests of jobs, replicas and failures share."""

import os
import re
import signal
import socket
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from harness import HONDA, eventually

MIB = 1 << 20
# Of `slow_model`: half a minute of one core.
SLOW_MAP = "/map?nx=1000&ny=1000&outside=fill"
AT = {"speed_rpm": 2500, "torque_nm": 120}
QUICK = {"method": "knn"}
ENDLESS = {"method": "mlp", "params": {"epochs": 1_000_000}}
# Long enough to be interrupted, short enough to be awaited.
LENGTHY = {"method": "mlp", "params": {"epochs": 12_000, "hidden": [30, 30]}, "validate": False}


def submit(api, dataset, recipe, **options):
    """The path of a new model."""
    reply = api.post("/v1/models", {"dataset": dataset["id"], **recipe}, **options)
    return reply.expect(202).headers["Location"]


def await_running(api, path):
    eventually(lambda: api.get(path).json["status"] != "queued")
    assert api.get(path).json["status"] == "running"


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
    for pid in [parent, *children(parent)]:
        try:
            os.kill(pid, number)
        except ProcessLookupError:
            pass


def kill_postgres(service):
    signal_postgres(service, signal.SIGKILL)


@contextmanager
def frozen(service):
    service.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        service.process.send_signal(signal.SIGCONT)


def cluster(new_service, count, *flags):
    """A service that only hosts the database, and replicas that share it."""
    host = new_service("--workers=0").start()
    return host, *(new_service(f"--database-url={host.database_url}", *flags).start() for _ in range(count))


def raw_connection(service, text=""):
    connection = socket.create_connection(("127.0.0.1", int(service.url.rpartition(":")[2])), timeout=20)
    connection.sendall(text.encode())
    return closing(connection)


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
