"""What the scoring tools ask of a running service."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

from client import Client  # noqa: E402

Row = dict[str, float]


class Service(Client):
    def post(self, path: str, body: Any) -> Any:
        return self.call(path, json.dumps(body).encode())

    def train(self, rows: list[Row], **request: Any) -> Any:
        upload = {"points": rows, **({"inputs": request["inputs"]} if "inputs" in request else {})}
        return self.job("/v1/models", {"dataset": self.post("/v1/datasets", upload)["id"], **request})

    def predict(self, model: Any, points: list[Row]) -> Any:
        return self.post(f"/v1/models/{model['id']}/predict", {"points": points})["predictions"]


def service_at(url: str) -> Service:
    if "BSFCD_API_KEY" not in os.environ:
        raise argparse.ArgumentTypeError("set BSFCD_API_KEY to a key that may write")
    return Service(url, os.environ["BSFCD_API_KEY"])


def command_line(description: str) -> argparse.ArgumentParser:
    """A parser whose first argument is the service."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("service", metavar="url", type=service_at, help="its key comes from BSFCD_API_KEY")
    return parser
