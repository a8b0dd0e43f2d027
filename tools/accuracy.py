#!/usr/bin/env python3
"""Scores a running service on a folder of maps: CSV files with speed_rpm, torque_nm and bsfc_g_kwh.

Errors are MAPE in per cent, summarised by the geometric mean over the maps. Where peer_accuracy.py has
scored the folder, the best stock peer and the best expert peer stand beside them. No choice of points ever
changes which points are the test.

usage: BSFCD_API_KEY=KEY accuracy.py URL FOLDER [PROTOCOL...] [--method METHOD]
"""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

from scenarios import (
    BUDGETS,
    SCENARIOS,
    SPARSE_POINTS,
    Point,
    as_rows,
    read_map,
    recalibrated,
    space_filling,
    splits,
)
from service import Service, command_line


class Score(NamedTuple):
    """In per cent: the error, the share of points within their interval, and the intervals' mean width."""

    mape: float
    covered: float
    width: float


def inputs(points: list[Point]) -> list[dict[str, float]]:
    return [{"speed_rpm": speed, "torque_nm": torque} for speed, torque, _ in points]


def measure(asked: list[dict[str, float]], pool: list[Point], known: list[Point]) -> list[Point]:
    """The known points, and those of the pool that were asked for."""
    for at in asked:
        rest = (point for point in pool if point not in known)
        known = [*known, min(rest, key=lambda p: math.dist(p[:2], (at["speed_rpm"], at["torque_nm"])))]
    return known


@dataclass
class Scorer:
    service: Service
    method: str

    def fit(self, points: list[Point], **request: Any) -> Any:
        return self.service.train(as_rows(points), method=self.method, validate=False, **request)

    def test(self, model: Any, points: list[Point]) -> Score:
        errors, hits, widths = [], [], []
        for answer, (_, _, true) in zip(self.service.predict(model, inputs(points)), points, strict=True):
            low, high = answer["bsfc_low_g_kwh"] or 0, answer["bsfc_high_g_kwh"] or 0
            errors.append(abs(answer["bsfc_g_kwh"] / true - 1))
            hits.append(low <= true <= high)
            widths.append((high - low) / true)
        return Score(100 * fmean(errors), 100 * fmean(hits), 100 * fmean(widths))

    def split(self, scenario: str, points: list[Point]) -> Iterator[Score]:
        for train, held in splits(points, scenario):
            yield self.test(self.fit(train), held)

    def planned(self, count: int, points: list[Point]) -> Iterator[Score]:
        """The service picks all its points before it has seen any."""
        for pool, held in splits(points, "dense"):
            plan = self.service.post("/v1/plans", {"count": count, "candidates": inputs(pool)})
            yield self.test(self.fit(measure(plan["points"], pool, [])), held)

    def suggested(self, points: list[Point]) -> Iterator[Score]:
        """Eight space-filling points, and then the twelve that the service asks for, four at a time."""
        for pool, held in splits(points, "dense"):
            known = space_filling(pool, 8)
            while len(known) < SPARSE_POINTS:
                request = {"count": 4, "candidates": inputs([point for point in pool if point not in known])}
                asked = self.service.post(f"/v1/models/{self.fit(known)['id']}/suggest", request)
                known = measure(asked["points"], pool, known)
            yield self.test(self.fit(known), held)

    def with_prior(self, points: list[Point]) -> Iterator[Score]:
        """Eight random points of a recalibrated engine, and its former map."""
        for old, new, held in recalibrated(points):
            yield self.test(self.fit(new, prior=self.fit(old)["id"]), held)

    def with_wrong_prior(self, strangers: list[list[Point]], points: list[Point]) -> Iterator[Score]:
        """Eight random points, and the first map of another engine, if any, scaled to the same torque."""
        prior = {}
        if stranger := next((other for other in strangers if other != points), None):
            size = max(p[1] for p in points) / max(p[1] for p in stranger)
            resized = [(speed, size * torque, bsfc) for speed, torque, bsfc in stranger]
            prior["prior"] = self.fit(resized)["id"]
        for pool, held in splits(points, "dense"):
            yield self.test(self.fit(pool[:8], **prior), held)

    def with_half_as_prior(self, points: list[Point]) -> Iterator[Score]:
        """The split `dense`, and a prior that adds nothing to it: half of its own training points."""
        for pool, held in splits(points, "dense"):
            yield self.test(self.fit(pool, prior=self.fit(pool[::2])["id"]), held)

    def with_mistake(self, points: list[Point]) -> Iterator[Score]:
        """The split `dense`, with one training value 30 % too high or too low."""
        for repeat, (((speed, torque, bsfc), *rest), held) in enumerate(splits(points, "dense")):
            yield self.test(self.fit([(speed, torque, bsfc * (0.7 if repeat % 2 else 1.3)), *rest]), held)


class Protocol(NamedTuple):
    run: Callable[[list[Point]], Iterator[Score]]
    peers: str  # the scenario whose peers stand beside it; in place of a plan or a prior they fill space


def protocols(scorer: Scorer) -> dict[str, Protocol]:
    examples = Path(__file__).resolve().parents[1] / "examples"
    strangers = [
        read_map(examples / f"epa_{name}.csv") for name in ("honda_1p5t_l15b7", "ford_2p7t_ecoboost")
    ]
    return {
        **{name: Protocol(partial(scorer.split, name), name) for name in SCENARIOS},
        **{f"plan{count}": Protocol(partial(scorer.planned, count), f"plan{count}") for count in BUDGETS},
        "suggested": Protocol(scorer.suggested, f"plan{SPARSE_POINTS}"),
        "prior": Protocol(scorer.with_prior, f"plan{SPARSE_POINTS}"),
        "mistake": Protocol(scorer.with_mistake, ""),
        "no_prior": Protocol(partial(scorer.with_wrong_prior, []), ""),
        "wrong_prior": Protocol(partial(scorer.with_wrong_prior, strangers), ""),
        "old_prior": Protocol(scorer.with_half_as_prior, "dense"),
    }


def best_peers(folder: Path, scenario: str) -> dict[str, dict[str, float]]:
    """By kind and then by map: the scores of the peer of that kind whose geometric mean is lowest."""
    path = folder / "peers.json"
    scores: dict[str, dict[str, dict[str, float]]] = json.loads(path.read_text()) if path.exists() else {}
    by_map = scores.get(scenario, {})
    if not by_map:
        return {}
    names = sorted(set.intersection(*(set(row) for row in by_map.values())))
    names.sort(key=lambda name: geometric_mean(row[name] for row in by_map.values()))
    best = {kind: next(name for name in names if name.startswith(kind)) for kind in ("stock", "expert")}
    return {kind: {stem: row[name] for stem, row in by_map.items()} for kind, name in best.items()}


def report(title: str, protocol: Protocol, folder: Path) -> None:
    peers, scores = best_peers(folder, protocol.peers), []
    print(f"\n{title:30}", *(f"{name:>8}" for name in (*Score._fields, *peers)))
    for path in sorted(folder.glob("*.csv")):
        scores.append(Score(*map(fmean, zip(*protocol.run(read_map(path))))))
        beside = (peer.get(path.stem, math.nan) for peer in peers.values())
        print(f"{path.stem:30}", *(f"{value:8.2f}" for value in (*scores[-1], *beside)))
    errors, covered, widths = zip(*scores)
    overall = Score(geometric_mean(errors), fmean(covered), geometric_mean(widths) if all(widths) else 0)
    beside = (geometric_mean(peer.values()) for peer in peers.values())
    print(f"{'all maps':30}", *(f"{value:8.3f}" for value in (*overall, *beside)))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("protocol", nargs="*", help="all of them by default")
    parser.add_argument("--method", default="auto")
    arguments = parser.parse_args()
    known = protocols(Scorer(arguments.service, arguments.method))
    if unknown := set(arguments.protocol) - set(known):
        parser.error(f"{', '.join(unknown)}: the protocols are {', '.join(known)}")
    for name in arguments.protocol or known:
        report(name, known[name], arguments.folder)


if __name__ == "__main__":
    main()
