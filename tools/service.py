"""What the scoring tools ask of a running service."""

import json
import os
import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

from client import Client  # noqa: E402

Row = dict[str, float]


class Service(Client):
    @classmethod
    def at(cls, url: str) -> "Service":
        return cls(url, os.environ["BSFCD_API_KEY"])

    def post(self, path: str, body: Any) -> Any:
        return self.call(path, json.dumps(body).encode())

    def train(self, rows: list[Row], **request: Any) -> Any:
        upload = {"points": rows, **({"inputs": request["inputs"]} if "inputs" in request else {})}
        return self.job("/v1/models", {"dataset": self.post("/v1/datasets", upload)["id"], **request})

    def predict(self, model: Any, points: list[Row]) -> Any:
        return self.post(f"/v1/models/{model['id']}/predict", {"points": points})["predictions"]
