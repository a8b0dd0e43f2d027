#!/usr/bin/env python3
"""Compares `expected_mape_pct` with the true error, on a folder of maps.

Each figure is the expected MAPE over the true one, both as means over the repeats and on the points that the
model did not see.

usage: BSFCD_API_KEY=KEY expected_error.py URL FOLDER [CASE...]
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean

from accuracy import Scorer, inputs, measure
from scenarios import Point, read_map, recalibrated, splits
from service import command_line

GOOD_FACTOR = 1.5


def of_model(scorer: Scorer, scenario: str, points: list[Point]) -> float:
    """What `suggest` says of a trained model."""
    expected, true = [], []
    for train, held in splits(points, scenario):
        model = scorer.fit(train)
        request = {"count": 1, "candidates": inputs(held), "focus": inputs(held)}
        expected.append(
            scorer.service.post(f"/v1/models/{model['id']}/suggest", request)["expected_mape_pct"]
        )
        true.append(scorer.test(model, held).mape)
    return fmean(expected) / fmean(true)


def of_plan(scorer: Scorer, count: int, points: list[Point]) -> float:
    """What a plan says before any measurement."""
    expected, true = [], []
    for pool, held in splits(points, "dense"):
        plan = scorer.service.post("/v1/plans", {"count": count, "candidates": inputs(pool)})["points"]
        expected.append(plan[-1]["expected_mape_pct"])
        true.append(scorer.test(scorer.fit(measure(plan, pool, [])), held).mape)
    return fmean(expected) / fmean(true)


def of_plan_with_prior(scorer: Scorer, points: list[Point]) -> float:
    """The same, for eight points of a recalibrated engine."""
    expected, true = [], []
    for old, new, held in recalibrated(points):
        prior = scorer.fit(old)["id"]
        request = {"count": len(new), "candidates": inputs(new), "focus": inputs(held), "prior": prior}
        expected.append(scorer.service.post("/v1/plans", request)["points"][-1]["expected_mape_pct"])
        true.append(scorer.test(scorer.fit(new, prior=prior), held).mape)
    return fmean(expected) / fmean(true)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("case", nargs="*", help="all of them by default")
    arguments = parser.parse_args()
    scorer = Scorer(arguments.service, "auto")
    cases: dict[str, Callable[[list[Point]], float]] = {
        **{name: partial(of_model, scorer, name) for name in ("plan12", "plan20", "sparse", "dense")},
        "before": partial(of_plan, scorer, 20),
        "prior": partial(of_plan_with_prior, scorer),
    }
    if unknown := set(arguments.case) - set(cases):
        parser.error(f"{', '.join(unknown)}: the cases are {', '.join(cases)}")
    cases = {name: cases[name] for name in arguments.case or cases}
    print(" " * 30, *(f"{name:>8}" for name in cases))
    rows = []
    for path in sorted(arguments.folder.glob("*.csv")):
        rows.append([ratio(read_map(path)) for ratio in cases.values()])
        print(f"{path.stem:30}", *(f"{ratio:8.2f}" for ratio in rows[-1]))
    print(f"{'geometric mean':30}", *(f"{geometric_mean(column):8.2f}" for column in zip(*rows)))
    good = (sum(1 / GOOD_FACTOR <= ratio <= GOOD_FACTOR for ratio in column) for column in zip(*rows))
    print(f"{f'maps within a factor of {GOOD_FACTOR}':30}", *(f"{count:8}" for count in good))


if __name__ == "__main__":
    main()
