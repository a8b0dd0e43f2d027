"""Clocks, memory, cores and tables."""

import multiprocessing
import os
import re
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from harness import KEY, Service

CORES = sorted(os.sched_getaffinity(0))
WORK_CORE, CLIENT_CORE = {CORES[0]}, {CORES[-1]}


def best_of(work, times=20, seconds=2):
    """The least time of up to `times` runs, begun within `seconds`, and the last result."""
    taken = []
    while len(taken) < times and sum(taken) < seconds:
        start = time.perf_counter()
        result = work()
        taken.append(time.perf_counter() - start)
    return min(taken), result


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def reset_peak(pid):
    Path(f"/proc/{pid}/clear_refs").write_text("5")


@contextmanager
def on_cores(cores):
    """Processes started meanwhile stay on these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def in_fresh_process(function, *arguments):
    with on_cores(WORK_CORE), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


@contextmanager
def serving(cores=WORK_CORE, *flags):
    """The service, and its PostgreSQL, with a worker for each of these cores."""
    folder = tempfile.mkdtemp(prefix="bsfcd-")
    with on_cores(cores):
        service = Service(folder, f"--workers={len(cores)}", *flags, env={"G_SLICE": ""}).start()
    try:
        yield service
    finally:
        service.stop()
        shutil.rmtree(folder)


def wrk(url, connections=16, seconds=3):
    """Requests a second, and the 99th percentile of their latency in seconds."""
    command = [
        "wrk",
        "-t1",
        f"-c{connections}",
        f"-d{seconds}s",
        "--latency",
        "-H",
        f"Authorization: Bearer {KEY}",
        url,
    ]
    report = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in report, report
    number, unit = re.search(r"99%\s+([\d.]+)(\w+)", report).groups()
    return (
        float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1]),
        float(number) * {"us": 1e-6, "ms": 1e-3, "s": 1}[unit],
    )


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(title, *columns):
    print(f"\n## {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")
