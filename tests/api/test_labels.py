"""Names, tags and searches; retries; and what a deletion says it would take."""

import gzip

import pytest
from harness import HONDA, Client, eventually
from operations import ENDLESS, QUICK, await_ready, cluster, frozen, kill_postgres, noisy_table, sql, submit
from test_backup import RELEASES, restore


def ids(api, kind, **query):
    return [item["id"] for item in api.get(f"/v1/{kind}", **query).expect(200).json["items"]]


def patch(api, kind, resource, **labels):
    return api.request("PATCH", f"/v1/{kind}/{resource['id']}", labels)


def benchmark(api, dataset, **members):
    request = {"dataset": dataset["id"], "methods": [QUICK], "repeats": 1, **members}
    return api.job("/v1/benchmarks", request)


def test_every_kind_can_be_renamed_tagged_and_found(api):
    dataset = api.upload(HONDA, name="Monday")
    made = {
        "datasets": dataset,
        "models": api.train(dataset, name="First try", tags=["draft"], **QUICK),
        "benchmarks": benchmark(api, dataset, name="Which method"),
    }
    assert [(item["name"], item["tags"]) for item in made.values()] == [
        ("Monday", []),
        ("First try", ["draft"]),
        ("Which method", []),
    ]
    for kind, resource in made.items():
        labels = {"name": "PRÜFSTAND Süd 100%", "tags": ["E85", "Straße"]}
        assert patch(api, kind, resource, name=labels["name"]).json["tags"] == resource["tags"]
        assert patch(api, kind, resource, tags=labels["tags"]).expect(200).json == {**resource, **labels}
        assert api.get(f"/v1/{kind}/{resource['id']}").json == {**resource, **labels}
        for text in ("prüfstand sÜd", "pru\u0308fstand süd", "STRASSE", "100%"):
            assert ids(api, kind, q=text) == [resource["id"]]
        for text in ("prüfstand s_d", "%süd", "' OR 1=1 --", resource["name"]):
            assert ids(api, kind, q=text) == []
        assert patch(api, kind, resource, tags=[]).json["tags"] == []
    assert ids(api, "models", q="süd", dataset=dataset["id"]) == [made["models"]["id"]]


@pytest.mark.parametrize(
    "labels", [{"name": 7}, {"tags": 7}, {"tags": [1]}, {"tags": [""]}, {"tags": ["a"] * 33}, {"rows": 3}]
)
def test_only_names_and_tags_change(api, honda, labels):
    patch(api, "datasets", honda, **labels).refused(422, *labels)
    assert api.get(f"/v1/datasets/{honda['id']}").json["name"] == "Honda"


def test_renaming_needs_a_write_key_and_the_right_kind(api, honda):
    reader = Client(api.url, api.post("/v1/keys", {"name": "", "role": "read"}).json["key"])
    patch(reader, "datasets", honda, name="x").refused(403)
    patch(api, "models", honda, name="x").refused(404)


def test_a_running_job_can_be_renamed(api, honda):
    path = submit(api, honda, ENDLESS)
    assert api.request("PATCH", path, {"name": "slow"}).expect(200).json["name"] == "slow"
    api.delete(path).expect(204)


def test_every_replica_learns_a_new_name(new_service):
    host, replica = cluster(new_service, 1, "--workers=0")
    dataset = host.api.upload(HONDA, name="first")

    def name_of_a_new_model():
        return replica.api.post("/v1/models", {"dataset": dataset["id"]}).json.get("name")

    assert name_of_a_new_model() == "first"
    patch(host.api, "datasets", dataset, name="second").expect(200)
    eventually(lambda: name_of_a_new_model() == "second")
    with frozen(replica):  # so that it misses the announcement
        kill_postgres(host)
        eventually(lambda: "starting it again" in host.log)
        await_ready(host.api)
        patch(host.api, "datasets", dataset, name="third").expect(200)
    eventually(lambda: name_of_a_new_model() == "third")

    sql(host, "UPDATE resources SET keywords = NULL")  # as 1.0.0 left them
    replica.stop()
    assert ids(replica.start().api, "datasets", q="THIRD") == [dataset["id"]]


def test_a_line_of_revisions_survives_deletions(api):
    line = [api.upload(HONDA, name="lineage")]
    for speed in (1234, 2345):
        point = {"speed_rpm": speed, "torque_nm": 100, "bsfc_g_kwh": 250}
        line.append(api.upload([point], extends=line[-1]["id"], name="lineage"))
    first, second, third = (dataset["id"] for dataset in line)

    def states():
        items = api.get("/v1/datasets", q="lineage").json["items"]
        return [(item["revision"], item["superseded_by"]) for item in items]

    assert states() == [(3, None), (2, third), (1, second)]
    assert ids(api, "datasets", q="lineage", latest="true") == ids(api, "datasets", dataset=second) == [third]
    assert ids(api, "datasets", history=second) == [third, second, first]
    api.delete(f"/v1/datasets/{second}").expect(204)
    assert states() == [(3, None), (1, third)]
    api.delete(f"/v1/datasets/{third}").expect(204)
    assert ids(api, "datasets", q="lineage", latest="true") == [first]


def test_a_retry_finds_its_resource_after_the_parent_is_gone(api):
    parent = api.upload(HONDA)
    points = [{"speed_rpm": 1234, "torque_nm": 100, "bsfc_g_kwh": 250}]
    options = {"extends": parent["id"], "headers": {"Idempotency-Key": "the second day"}}
    child = api.upload(points, **options)
    api.delete(f"/v1/datasets/{parent['id']}").expect(204)
    assert api.upload(points, **options) == child


def test_a_refused_deletion_lists_all_that_would_go(api):
    own, test = api.upload(HONDA, name='the "own"'), api.upload(HONDA, name="test")
    model, foreign = api.train(test, **QUICK), benchmark(api, own, test_dataset=test["id"])
    problem = api.delete(f"/v1/datasets/{test['id']}").refused(409, model["id"], foreign["id"], "other data")
    assert problem["used_by"] == [
        {"id": model["id"], "kind": "model", "name": "test", "dataset": test["id"]},
        {"id": foreign["id"], "kind": "benchmark", "name": 'the "own"', "dataset": own["id"]},
    ]


def test_a_refused_deletion_takes_no_column_for_a_name(api):
    header, *rows = noisy_table(50).splitlines()
    dataset = api.upload("\n".join([f"{header},name", *(f"{row},E10" for row in rows)]))
    api.train(dataset, name="mine", where={"name": "E10"}, **QUICK)
    assert api.delete(f"/v1/datasets/{dataset['id']}").refused(409)["used_by"][0]["name"] == "mine"


def test_what_the_first_release_stored_gains_revisions_and_can_be_searched(new_service, tmp_path):
    (tmp_path / "backup.sql").write_bytes(gzip.decompress((RELEASES[0] / "backup.sql.gz").read_bytes()))
    api = restore(new_service().start(), tmp_path)
    datasets = {item["id"]: item for item in api.get("/v1/datasets").json["items"]}
    later = [item for item in datasets.values() if item["extends"]]
    assert later
    for item in later:
        earlier = datasets[item["extends"]]
        assert (item["revision"], earlier["superseded_by"]) == (earlier["revision"] + 1, item["id"])
    named = next(item for item in datasets.values() if item["name"])
    assert named["id"] in ids(api, "datasets", q=named["name"].upper())
