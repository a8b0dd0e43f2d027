#!/usr/bin/env python3
"""How often a cycle's interval, from a subsample of a map, holds the total of the whole map's model.

The cycles are SYNTHETIC: points scattered about a light, a middle and a high load, and over the whole map.

usage: BSFCD_API_KEY=KEY cycle_coverage.py URL FOLDER [METHOD]
"""
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scenarios import Point, as_rows, read_map, shuffled
from service import Row, Service, command_line

SHARES, REPEATS, MIN_POINTS = (0.3, 0.5, 0.7), 3, 12
# The centre and the deviation of speed and torque, as shares of their ranges.
CYCLES = {
    "light": (0.25, 0.2, 0.12),
    "middle": (0.45, 0.5, 0.15),
    "high": (0.5, 0.75, 0.1),
    "all": (0.5, 0.5, 0.3),
}


def cycle(service: Service, model: Any, points: list[Point], shape: tuple[float, float, float]) -> list[Row]:
    """600 s within the model's measured region."""
    low, high = np.min(points, axis=0)[:2], np.max(points, axis=0)[:2]
    places = low + np.random.default_rng(0).normal(shape[:2], shape[2], (3000, 2)).clip(0, 1) * (high - low)
    rows = [{"speed_rpm": speed, "torque_nm": torque} for speed, torque in places]
    inside = [row for row, answer in zip(rows, service.predict(model, rows)) if answer["inside"]]
    return [{"time_s": time, **row} for time, row in enumerate(inside[:600])]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("method", nargs="?", default="auto")
    arguments = parser.parse_args()
    service, method = arguments.service, arguments.method
    held, widths = defaultdict(list), defaultdict(list)

    def run(model: Any, trace: list[Row]) -> Any:
        return service.post(f"/v1/models/{model['id']}/cycle", {"points": trace})

    for path in sorted(arguments.folder.glob("*.csv")):
        points = read_map(path)
        whole = service.train(as_rows(points), method=method)
        traces = {name: cycle(service, whole, points, shape) for name, shape in CYCLES.items()}
        totals = {name: run(whole, trace)["fuel_g"] for name, trace in traces.items() if len(trace) > 1}
        for share in SHARES:
            for repeat in range(REPEATS):
                part = shuffled(points, repeat)[: max(MIN_POINTS, round(share * len(points)))]
                model = service.train(as_rows(part), method=method)
                for name, total in totals.items():
                    answer = run(model, traces[name])
                    for key in ("overall", f"cycle {name}", f"share {share}"):
                        held[key].append(answer["fuel_low_g"] <= total <= answer["fuel_high_g"])
                        widths[key].append(100 * (answer["fuel_high_g"] / answer["fuel_g"] - 1))
    for key in sorted(held):
        print(f"{key:14} {np.mean(held[key]):6.1%} of {len(held[key])}, ± {np.median(widths[key]):.2f} %")


if __name__ == "__main__":
    main()
