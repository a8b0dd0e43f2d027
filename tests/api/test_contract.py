"""openapi.yaml is sound and has the routes and limits of the code, and all examples work."""

import os
import re
import subprocess
import sys

import jsonschema
import openpyxl
import pytest
import yaml
from harness import EXAMPLES, HONDA, KEY, PROJECT, SPEC, resolve

OPERATIONS = {
    (verb.upper(), path): operation
    for path, item in SPEC["paths"].items()
    for verb, operation in item.items()
    if verb != "parameters"
}
COLUMNS = {"speed_rpm", "torque_nm", "power_kw", "bmep_bar", "fuel_g_h", "bsfc_g_kwh", "source_line"}
# The keywords that this document uses. Another is most likely the tail of an unquoted text with a comma.
KEYWORDS = set(
    """$ref type enum const format default description examples properties patternProperties propertyNames
    additionalProperties required minProperties maxProperties items minItems maxItems minLength maxLength
    pattern minimum maximum exclusiveMinimum allOf anyOf oneOf""".split()
)


def objects_in(node):
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from objects_in(child)


def schemas_in(schema):
    if isinstance(schema, dict):
        yield schema
        children = [schema.get(name) for name in ("items", "additionalProperties", "propertyNames")]
        children += [child for name in ("allOf", "anyOf", "oneOf") for child in schema.get(name, ())]
        for child in [*children, *schema.get("properties", {}).values()]:
            yield from schemas_in(child)


def parameters_of(verb, path):
    listed = SPEC["paths"][path].get("parameters", []) + OPERATIONS[verb, path].get("parameters", [])
    return [resolve(parameter) for parameter in listed]


def body_examples():
    for (verb, path), operation in OPERATIONS.items():
        for media, content in operation.get("requestBody", {}).get("content", {}).items():
            examples = {name: example["value"] for name, example in content.get("examples", {}).items()}
            if "example" in content:
                examples[media] = content["example"]
            for name, value in examples.items():
                yield pytest.param(verb, path, content["schema"], value, id=f"{path} {name}")


def with_dataset(body, dataset):
    return {**body, "dataset": dataset["id"]} if isinstance(body, dict) and "dataset" in body else body


def names_known(refusal):
    """The refusal of an unknown name lists those that the code reads."""
    return set(re.findall(r"\w+", refusal["detail"].partition("known here are:")[2]))


@pytest.fixture(scope="module")
def ids(api, honda, honda_model):
    """Fills in a path with the id of a resource of its kind."""
    benchmark = api.job("/v1/benchmarks", {"dataset": honda["id"], "methods": ["knn"], "repeats": 1})
    known = {"datasets": honda, "models": honda_model, "benchmarks": benchmark}
    return lambda path: path.replace("{id}", known[path.split("/")[2]]["id"]) if "{id}" in path else path


def test_routes_equal_the_route_table():
    table = (PROJECT / "server/api/routes.c").read_text()
    rows = re.findall(r'{"([A-Z]+)", "([^"]+)",[^}]*ACCESS_(\w+)', table)
    assert {(verb, path): access == "OPEN" for verb, path, access in rows} == {
        route: operation.get("security") == [] for route, operation in OPERATIONS.items()
    }


def test_every_reference_resolves_and_every_component_is_used():
    used = {node["$ref"] for node in objects_in(SPEC) if "$ref" in node}
    kinds = SPEC["components"].keys() - {"securitySchemes"}
    assert used == {f"#/components/{kind}/{name}" for kind in kinds for name in SPEC["components"][kind]}


def test_schemas_are_valid():
    inline = [node["schema"] for node in objects_in(SPEC) if "schema" in node]
    for root in [*SPEC["components"]["schemas"].values(), *inline]:
        jsonschema.Draft202012Validator.check_schema(root)
        for schema in schemas_in(root):
            assert schema.keys() <= KEYWORDS, schema
            if schema.get("additionalProperties") is False:
                assert set(schema.get("required", ())) <= schema["properties"].keys(), schema


def test_operations_are_complete():
    assert len({operation["operationId"] for operation in OPERATIONS.values()}) == len(OPERATIONS)
    for (verb, path), operation in OPERATIONS.items():
        assert operation["summary"] and {*operation["tags"]} <= {tag["name"] for tag in SPEC["tags"]}
        assert all(resolve(response)["description"] for response in operation["responses"].values())
        parameters = parameters_of(verb, path)
        assert len({parameter["name"] for parameter in parameters}) == len(parameters)
        assert [p["name"] for p in parameters if p["in"] == "path"] == re.findall(r"{(\w+)}", path)
        for parameter in parameters:
            assert parameter.keys() <= {*"name in required description schema example explode".split()}


def test_the_service_serves_this_document_and_has_its_version_and_methods(api):
    assert yaml.load(api.get("/openapi.yaml").body, yaml.CSafeLoader) == SPEC
    assert f"project(bsfcd VERSION {SPEC['info']['version']} " in (PROJECT / "CMakeLists.txt").read_text()
    methods = [method["name"] for method in api.get("/v1/methods").json["items"]]
    assert methods == SPEC["components"]["schemas"]["MethodName"]["enum"]


@pytest.mark.parametrize("verb, path, schema, body", body_examples())
def test_example_bodies_work(api, ids, honda, verb, path, schema, body):
    jsonschema.Draft202012Validator({**schema, "components": SPEC["components"]}).validate(body)
    before = api.get(ids(path)).json if verb == "PATCH" else None
    reply = api.request(verb, ids(path), with_dataset(body, honda))
    assert reply.status in (200, 201, 202), reply.text
    if before:  # other tests know the resource by its name
        api.request(verb, ids(path), {name: before[name] for name in body}).expect(200)
    if reply.status == 202:
        api.delete(reply.headers["Location"]).expect(204)


@pytest.mark.parametrize("path", [path for verb, path in OPERATIONS if verb == "GET" and "/v1/" in path])
def test_queries_take_their_examples_choices_and_limits_and_nothing_else(api, ids, path):
    parameters = [parameter for parameter in parameters_of("GET", path) if parameter["in"] == "query"]
    query = {}
    for parameter in parameters:
        example = parameter.get("example", {})
        query.update(example if isinstance(example, dict) else {parameter["name"]: example})
    api.get(ids(path), **query).expect(200)
    known = names_known(api.get(ids(path), **query, colour="red").refused(422, "colour"))
    assert known - COLUMNS == {p["name"] for p in parameters if resolve(p["schema"])["type"] != "object"}
    for parameter in parameters:
        name, schema = parameter["name"], resolve(parameter["schema"])
        for choice in set(schema.get("enum", ())) - {"vfld"}:  # which needs a full-load curve
            api.get(ids(path), **{**query, name: choice}).expect(200)
        for limit, step in (("minimum", -1), ("maximum", 1)):
            if limit in schema:
                api.get(ids(path), **{**query, name: schema[limit]}).expect(200)
                api.get(ids(path), **{**query, name: schema[limit] + step}).refused(422, name)


@pytest.mark.parametrize(
    "path, schema, body",
    [
        ("/v1/models", "NewModel", {"dataset": "DATASET_ID"}),
        ("/v1/benchmarks", "NewBenchmark", {"dataset": "DATASET_ID", "preset": "network_size"}),
        ("/v1/models/{id}/suggest", "SuggestRequest", {}),
        ("/v1/models/{id}/optimize", "OptimizeRequest", {"at": [{}]}),
    ],
)
def test_bodies_have_the_members_that_the_code_reads(api, ids, honda, path, schema, body):
    refusal = api.post(ids(path), {**with_dataset(body, honda), "colour": "red"}).refused(422, "colour")
    assert names_known(refusal) == SPEC["components"]["schemas"][schema]["properties"].keys()


def run_client(api, *arguments):
    command = [sys.executable, EXAMPLES / "client.py", "--url", api.url, *arguments]
    return subprocess.run(command, env={**os.environ, "BSFCD_API_KEY": KEY}, capture_output=True, text=True)


def test_the_example_client_saves_a_map(api, tmp_path):
    run = run_client(api, HONDA, tmp_path / "map.xlsx")
    assert run.returncode == 0, run.stderr
    assert "171 points" in run.stdout and '"inside": true' in run.stdout
    assert openpyxl.load_workbook(tmp_path / "map.xlsx").worksheets[0].max_row > 50


def test_the_example_client_passes_a_refusal_on(api, tmp_path):
    run = run_client(api, HONDA, tmp_path / "map.pdf")
    assert run.returncode == 1 and "Use one of: json, csv" in run.stderr
    assert not (tmp_path / "map.pdf").exists()
