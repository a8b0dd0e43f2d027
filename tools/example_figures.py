#!/usr/bin/env python3
"""Prints the manual's figures on single data sets: the Honda's examples, and the data with more inputs.

BOSCH is a folder with bosch_engine1.csv and bosch_responses_2.csv, whose every fourth row is the test.
MAPS is a folder as for accuracy.py, on which evenly spread points are scored for comparison with plans.

usage: BSFCD_API_KEY=KEY example_figures.py URL [--bosch BOSCH] [--maps MAPS]
"""

import csv
import math
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
from accuracy import Scorer
from scenarios import PLANS, as_rows, read_map
from service import Row, Service, command_line

ROOT = Path(__file__).resolve().parents[1]
HONDA = ROOT / "examples/epa_honda_1p5t_l15b7.csv"
HIGH_LOAD = ROOT / "examples/epa_honda_1p5t_l15b7_highload.csv"
BOSCH_INPUTS = ["a_scaled", "b_scaled", "c_scaled", "d_scaled"]
BSFC = "bsfc_g_kwh"
METHODS = ("auto", "gp")


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as lines:
        return [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(lines)]


def column(rows: list[Row], name: str) -> Any:
    return np.array([row[name] for row in rows])


def train_on_file(service: Service, content: bytes) -> Any:
    return service.job("/v1/models", {"dataset": service.call("/v1/datasets", content)["id"]})


def with_interval(answer: Row) -> str:
    return f"{answer[BSFC]:.1f} g/kWh ({answer['bsfc_low_g_kwh']:.1f} to {answer['bsfc_high_g_kwh']:.1f})"


def enriched_point(service: Service) -> None:
    models = {
        "alone": train_on_file(service, HONDA.read_bytes()),
        "with its high loads": service.train(as_rows(read_map(HONDA) + read_map(HIGH_LOAD))),
    }
    for name, model in models.items():
        (answer,) = service.predict(model, [{"speed_rpm": 1501, "torque_nm": 174.6}])
        outliers = len(model["validation"]["outliers"])
        print(f"Honda {name}: {with_interval(answer)} at the enriched point; outliers: {outliers}")


def false_optimum(service: Service) -> None:
    grid = service.call(f"/v1/models/{train_on_file(service, HIGH_LOAD.read_bytes())['id']}/map")
    lowest = np.nanmin(np.array(grid[BSFC], float))
    print(f"Honda's high loads alone: the map falls to {lowest:.1f} g/kWh; best: {grid['best'][BSFC]:.1f}")


def data_sheet(service: Service) -> None:
    """The sheet is the one that the manual uploads."""
    sheet = (ROOT / "docs/accuracy.md").read_text().split("<<CSV")[1].split("\nCSV")[0].split("\n", 1)[1]
    known = [tuple(map(float, line.split(","))) for line in sheet.splitlines()[1:]]
    # The sheet's numbers are rounded.
    rest = [point for point in read_map(HONDA) if all(math.dist(point, row) > 1 for row in known)]
    score = Scorer(service, "auto").test(train_on_file(service, sheet.encode()), rest)
    print(f"Honda's data sheet: MAPE {score.mape:.2f} % on the other {len(rest)} points")


def synthetic_doe(service: Service) -> None:
    train, test = (read_rows(ROOT / f"examples/synthetic_doe_{part}.csv") for part in ("train", "test"))
    names = [name for name in train[0] if name != BSFC]
    for method in METHODS:
        answers = service.predict(service.train(train, inputs=names, method=method, validate=False), test)
        error = 100 * abs(column(answers, BSFC) / column(test, BSFC) - 1).mean()
        print(f"synthetic_doe, {method}: MAPE {error:.3f} %")


def bosch_errors(service: Service, path: Path, method: str) -> None:
    rows = read_rows(path)
    train, test = [row for index, row in enumerate(rows) if index % 4 != 3], rows[3::4]
    targets = [name for name in rows[0] if name not in BOSCH_INPUTS]
    model = service.train(train, inputs=BOSCH_INPUTS, targets=targets, method=method)
    answers = service.predict(model, [{name: row[name] for name in BOSCH_INPUTS} for row in test])
    for name in targets:
        rmse = np.sqrt(np.mean((column(answers, name) - column(test, name)) ** 2))
        share = rmse / column(rows, name).std()
        print(f"{path.stem}, {method}, {name}: RMSE {rmse:.3f}, over the deviation of all rows {share:.4f}")


def evenly_spread(service: Service, folder: Path) -> None:
    scorer, maps = Scorer(service, "auto"), [read_map(path) for path in sorted(folder.glob("*.csv"))]
    for plan in PLANS:
        error = geometric_mean(fmean(score.mape for score in scorer.split(plan, points)) for points in maps)
        print(f"evenly spread points in place of {plan}: MAPE {error:.3f} %")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--bosch", type=Path)
    parser.add_argument("--maps", type=Path)
    arguments = parser.parse_args()
    service = arguments.service
    for example in (enriched_point, false_optimum, data_sheet, synthetic_doe):
        example(service)
    if arguments.bosch:
        for method in METHODS:
            bosch_errors(service, arguments.bosch / "bosch_engine1.csv", method)
        bosch_errors(service, arguments.bosch / "bosch_responses_2.csv", "auto")
    if arguments.maps:
        evenly_spread(service, arguments.maps)


if __name__ == "__main__":
    main()
