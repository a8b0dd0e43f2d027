#!/usr/bin/env python3
"""Scores the estimated motoring torque on maps whose true one is known.

usage: BSFCD_API_KEY=KEY motoring_accuracy.py URL MAP.vmap...

Each map is trained without its rows of negative torque, and once more without those of zero torque too. The
truth is the .vfld of the same name, or else the map's own rows that burn no fuel.
"""
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from service import Service, command_line

Array = NDArray[np.float64]


def numbers_in(path: Path) -> Array:
    rows = []
    for line in path.read_text(encoding="latin-1").splitlines():
        try:
            rows.append([float(cell) for cell in line.split(",")[:3]])
        except ValueError:
            continue
    return np.array(rows)


def true_curve(path: Path, rows: Array) -> Array:
    if path.with_suffix(".vfld").exists():
        return numbers_in(path.with_suffix(".vfld"))[:, [0, 2]]
    unfuelled = rows[(rows[:, 1] < 0) & (rows[:, 2] <= 0)]
    if len(unfuelled) == 0:
        raise SystemExit(f"{path} has no rows that burn no fuel, and no .vfld beside it.")
    return np.array([(n, unfuelled[unfuelled[:, 0] == n, 1].max()) for n in np.unique(unfuelled[:, 0])])


def estimates(service: Service, rows: Array, speeds: Array) -> Array:
    """Fuel falls along a straight line below zero torque, so two points of it give its end."""
    names = ("speed_rpm", "torque_nm", "fuel_g_h")
    model = service.train([dict(zip(names, row)) for row in rows])
    asked = [{"speed_rpm": speed, "torque_nm": torque} for speed in speeds for torque in (0, -1)]
    points = service.predict(model, asked)
    idle, dragged = np.array([point["fuel_g_h"] for point in points]).reshape(-1, 2).T
    return np.array(-idle / (idle - dragged))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("map", type=Path, nargs="+")
    arguments = parser.parse_args()
    service = arguments.service
    print("error in %, mean and worst over speed: with rows at zero torque, and without")
    for path in arguments.map:
        rows = numbers_in(path)
        speeds = np.linspace(rows[:, 0].min(), rows[:, 0].max(), 9)
        truth = np.interp(speeds, *true_curve(path, rows).T)
        figures = []
        for lightest in (0, 0.03 * rows[:, 1].max()):
            errors = 100 * abs(estimates(service, rows[rows[:, 1] >= lightest], speeds) / truth - 1)
            figures += [errors.mean(), errors.max()]
        print(f"{path.name:28}", *(f"{figure:5.1f}" for figure in figures))


if __name__ == "__main__":
    main()
