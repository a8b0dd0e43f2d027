#!/usr/bin/env python3
"""Scores one model of several responses against the formulas of the SYNTHETIC diesel, over ten seeds.

usage: BSFCD_API_KEY=KEY response_accuracy.py URL
"""
import random

import numpy as np
from make_diesel import RANGES, TARGETS, experiment, space_filling, truth
from service import command_line


def main() -> None:
    service = command_line(__doc__).parse_args().service
    test = space_filling(1000, random.Random(99))
    true = np.array([truth(*point[:5]) for point in test])
    errors, relevances = [], []
    for seed in range(1, 11):
        model = service.train(experiment(seed), inputs=list(RANGES), targets=TARGETS)
        answers = service.predict(model, [dict(zip(RANGES, point)) for point in test])
        predicted = np.array([[answer[name] for name in TARGETS] for answer in answers])
        errors.append(100 * abs(predicted / true - 1).mean(axis=0))
        relevances += [response["relevance"]["oil_c"] for response in model["responses"]]
    for name, mean, worst in zip(TARGETS, np.mean(errors, axis=0), np.max(errors, axis=0)):
        print(f"{name:12} MAPE {mean:.3f} %, worst seed {worst:.3f} %")
    print(f"highest relevance of oil_c, which has no effect: {max(relevances):.5f}")


if __name__ == "__main__":
    main()
