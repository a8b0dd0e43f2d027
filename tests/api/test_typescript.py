"""A client generated from openapi.yaml compiles under `tsc --strict`, and works."""

import json
import math
import shutil
import subprocess

import pytest
from harness import KEY, PROJECT, SPEC
from operations import is_sanitized


def schemas(node):
    """Every schema among the components, nested ones too."""
    if isinstance(node, dict) and ("type" in node or "$ref" in node or "oneOf" in node):
        yield node
    members = node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    for member in members:
        yield from schemas(member)


def test_no_schema_has_what_a_generator_misreads():
    """A bare object could hold nothing, and a member with a default would be required."""
    for schema in schemas(SPEC["components"]["schemas"]):
        if schema.get("type") in ("object", ["object", "null"]):
            assert "properties" in schema or schema.get("additionalProperties"), schema
        if not isinstance(schema.get("type"), dict):  # else these are the members of a method's parameter
            assert "default" not in schema, schema


def test_a_generated_client(service, api, tmp_path):
    if is_sanitized(service):
        pytest.skip("this tests openapi.yaml, which is the same in every build")

    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    folder = shutil.copytree(
        PROJECT / "tests" / "client", tmp_path / "client", ignore=lambda *_: ["node_modules"]
    )
    run("npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund")
    run("node_modules/.bin/openapi-typescript", PROJECT / "openapi.yaml", "--output", "bsfcd.d.ts")
    run("node_modules/.bin/tsc", "--strict", "--target", "es2022", "--module", "nodenext", "client.ts")
    bsfc = 200 + 2000 / 100 + 2000 / 80
    assert json.loads(run("node", "client.js", api.url, KEY)) == {
        "bsfc": [pytest.approx(bsfc, rel=0.01)] * 3,
        "axis": [2000, 3000],
        "spark": pytest.approx(20, abs=2),
        "counts": [2, 5],
        "fuel": pytest.approx(bsfc * 2000 * 80 * math.pi / 30_000, rel=0.01),
        "status": "ready",
        "tags": ["typed"],
    }
