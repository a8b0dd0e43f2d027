"""HTTP as real clients and proxies speak it."""

import gzip
import re
import shutil
import socket
import subprocess

import pytest
from harness import HONDA, KEY, PROJECT, Client, eventually, multipart
from operations import SLOW_MAP, cpu_seconds, raw_connection, slow_model, within

AUTHORIZATION = f"Host: x\r\nAuthorization: Bearer {KEY}\r\n"


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def dotnet_form(boundary, filename):
    """As HttpClient's MultipartFormDataContent writes it."""
    return (
        f"--{boundary}\r\nContent-Type: text/plain; charset=utf-8\r\n"
        "Content-Disposition: form-data; name=displacement_l\r\n\r\n1.5\r\n"
        f"--{boundary}\r\nContent-Disposition: form-data; name=idle_rpm\r\n\r\n\r\n"
        f"--{boundary}\r\nContent-Disposition: form-data; name=file; {filename}\r\n\r\n".encode()
        + HONDA.read_bytes()
        + f"\r\n--{boundary}--\r\n".encode()
    )


@pytest.mark.parametrize(
    "parameters", ['boundary="a-1"', "boundary=a-1; charset=UTF-8", "charset=UTF-8;BOUNDARY=a-1"]
)
@pytest.mark.parametrize(
    "filename, name",
    [
        ("filename=honda.csv; filename*=utf-8''honda.csv", "honda.csv"),
        ("filename=\"=?utf-8?B?w7wuY3N2?=\"; filename*=utf-8''%C3%BC.csv", "ü.csv"),
        ('filename="a; name=\\"b\\".csv"', 'a; name="b".csv'),
    ],
)
def test_forms_with_and_without_quotes(api, parameters, filename, name):
    headers = {"Content-Type": f"multipart/form-data; {parameters}"}
    dataset = api.upload(dotnet_form("a-1", filename), headers=headers)
    assert (dataset["name"], dataset["displacement_l"], dataset["rows"]) == (name, 1.5, 171)


def test_a_form_that_is_cut_anywhere_is_refused(api):
    body, headers = multipart(name="cut", file=("a.csv", b"speed_rpm\n1\n"))
    for size in range(1, len(body) - 2):
        api.post("/v1/datasets", body[:size], headers=headers).refused(400, "cut short")


def test_compressed_bodies(api):
    def post(body, encoding="gzip", **headers):
        return api.post("/v1/datasets", body, headers={"Content-Encoding": encoding, **headers})

    packed = gzip.compress(HONDA.read_bytes())
    form, headers = multipart(file=("honda.csv", HONDA.read_bytes()))
    assert post(packed).expect(201).json["rows"] == post(gzip.compress(form), **headers).json["rows"] == 171
    for damaged in (packed[:-20], packed + packed[:-20], packed + b"more", HONDA.read_bytes(), b"\x1f"):
        post(damaged).refused(400, "gzip")
    post(gzip.compress(bytes(65 << 20), 1)).refused(413, "64 MiB")
    post(gzip.compress(bytes(1 << 20)) * 65).refused(413, "64 MiB")
    # As bgzip writes it: members that end anywhere, and an empty one last.
    plain = HONDA.read_bytes()
    members = b"".join(gzip.compress(plain[at : at + 500]) for at in range(0, len(plain) + 500, 500))
    first, second = (api.get(f"/v1/datasets/{post(body).json['id']}/points") for body in (packed, members))
    assert first.json["points"] == second.expect(200).json["points"]
    assert post(packed, "br").expect(415).headers["Accept-Encoding"] == "gzip"


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_not_modified_has_the_length_of_what_the_client_holds(api, honda_model, encoding):
    for path in ("/openapi.yaml", f"/v1/models/{honda_model['id']}/map"):
        full = api.get(path, headers={"Accept-Encoding": encoding})
        for tag in (full.headers["ETag"], "*"):
            reply = api.get(path, headers={"Accept-Encoding": encoding, "If-None-Match": tag}).expect(304)
            assert reply.headers["Content-Length"] == str(len(full.body))


def test_not_modified_sends_no_body(service):
    request = "GET /openapi.yaml HTTP/1.1\r\nHost: x\r\nIf-None-Match: *\r\nConnection: close\r\n\r\n"
    with raw_connection(service, request) as connection:
        assert read_to_end(connection).partition(b"\r\n\r\n")[2] == b""


def test_every_prefer_line_counts(service, honda_model):
    lines = "Prefer: respond-async\r\nPrefer: wait=7\r\nConnection: close\r\n"
    with raw_connection(
        service, f"GET /v1/models/{honda_model['id']} HTTP/1.1\r\n{AUTHORIZATION}{lines}\r\n"
    ) as connection:
        assert b"Preference-Applied: wait=7" in read_to_end(connection)


def test_a_client_that_half_closes_gets_its_answer_or_nothing(service, honda_model):
    def answer(path):
        with raw_connection(service, f"GET {path} HTTP/1.1\r\n{AUTHORIZATION}\r\n") as connection:
            connection.shutdown(socket.SHUT_WR)
            return read_to_end(connection)

    within(2, lambda: answer(f"/v1/models/{honda_model['id']}/map?nx=200&ny=200").startswith(b"HTTP/1.1 200"))
    assert answer(slow_model(service.api) + SLOW_MAP) == b""


def test_a_key_that_is_revoked_while_the_body_comes_is_refused(service):
    key = service.api.post("/v1/keys", {"name": "leaving", "role": "write"}).json
    body = HONDA.read_bytes()
    headers = f"Host: x\r\nAuthorization: Bearer {key['key']}\r\nExpect: 100-continue\r\n"
    headers += f"Content-Length: {len(body)}"
    with raw_connection(
        service, f"POST /v1/datasets?name=too-late HTTP/1.1\r\n{headers}\r\n\r\n"
    ) as connection:
        assert connection.recv(1000).startswith(b"HTTP/1.1 100")
        service.api.delete(f"/v1/keys/{key['id']}").expect(204)
        connection.sendall(body)
        assert connection.recv(1000).startswith(b"HTTP/1.1 401")
    assert service.api.get("/v1/datasets", q="too-late").json["items"] == []


@pytest.fixture
def proxy(service, tmp_path):
    """docker/haproxy.cfg, with the test's service in place of the containers."""
    if not (program := shutil.which("haproxy", path="/usr/sbin:/usr/bin")):
        pytest.skip("HAProxy is not installed")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = (PROJECT / "docker" / "haproxy.cfg").read_text()
        for old, new in {
            "bind :8000": f"bind fd@{listener.fileno()}",
            r"resolvers containers\n.*\n": "",
            "server-template .*": f"server replica {service.url.removeprefix('http://')}",
            "maxconn .*": "maxconn 64",
        }.items():
            config, count = re.subn(old, new, config)
            assert count == 1
        (tmp_path / "haproxy.cfg").write_text(config)
        process = subprocess.Popen(
            [program, "-db", "-f", tmp_path / "haproxy.cfg"], pass_fds=[listener.fileno()]
        )
        yield Client(f"http://127.0.0.1:{listener.getsockname()[1]}")
        process.terminate()
        process.wait()


def test_the_proxy_passes_long_urls_and_hang_ups(service, proxy):
    proxy.get("/healthz", padding="x" * 47_000).expect(200)
    path, before = slow_model(proxy), cpu_seconds(service)
    with raw_connection(proxy, f"GET {path}{SLOW_MAP} HTTP/1.1\r\n{AUTHORIZATION}\r\n"):
        eventually(lambda: cpu_seconds(service) > before + 0.2)
    eventually(lambda: f'"path":"{path}/map","status":499' in service.log)
