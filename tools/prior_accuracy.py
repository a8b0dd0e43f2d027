#!/usr/bin/env python3
"""Scores `prior` on one engine that was measured twice: two CSV files with the same columns.

Every fourth row of the newer file is the test. Models are trained on random draws from its other rows, with
and without a model of the whole older file as their prior.

usage: BSFCD_API_KEY=KEY prior_accuracy.py URL OLDER NEWER INPUT,INPUT... [--points COUNT...]
"""

import csv
import math
import random
from pathlib import Path
from statistics import fmean
from typing import Any

from scenarios import REPEATS
from service import Row, Service, command_line

TARGET = "bsfc_g_kwh"


def read_rows(path: Path, names: list[str]) -> list[Row]:
    with path.open(newline="") as lines:
        return [{name: float(row[name]) for name in names} for row in csv.DictReader(lines)]


def rmse(service: Service, model: Any, test: list[Row]) -> float:
    answers = service.predict(model, test)
    return math.sqrt(fmean((answer[TARGET] - row[TARGET]) ** 2 for answer, row in zip(answers, test)))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("older", type=Path)
    parser.add_argument("newer", type=Path)
    parser.add_argument("inputs", help="column names, separated by commas")
    parser.add_argument("--points", type=int, nargs="+", default=[20])
    arguments = parser.parse_args()
    service, inputs = arguments.service, arguments.inputs.split(",")
    rows = read_rows(arguments.newer, [*inputs, TARGET])
    test, pool = rows[::4], [row for index, row in enumerate(rows) if index % 4]
    request: dict[str, Any] = {"inputs": inputs, "validate": False}
    prior = service.train(read_rows(arguments.older, [*inputs, TARGET]), **request)["id"]
    print("points   afresh  with the prior (RMSE)")
    for count in arguments.points:
        draws = [random.Random(repeat).sample(pool, count) for repeat in range(REPEATS)]
        afresh = fmean(rmse(service, service.train(draw, **request), test) for draw in draws)
        helped = fmean(rmse(service, service.train(draw, prior=prior, **request), test) for draw in draws)
        print(f"{count:6} {afresh:8.2f} {helped:8.2f}")


if __name__ == "__main__":
    main()
