"""Flags, the data directory, the private PostgreSQL and TLS."""

import os
import pty
import re
import ssl
import stat
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, HONDA, KEY, Client, eventually
from operations import postmaster, predict, sql


def bsfcd(*flags):
    return subprocess.run([BINARY, *flags], capture_output=True, text=True, timeout=60)


def test_help_and_version():
    assert re.fullmatch(r"bsfcd \d+\.\d+\.\d+\n", bsfcd("--version").stdout)
    assert "--database-url" in bsfcd("--help").stdout


@pytest.mark.parametrize(
    "flag, cause",
    [
        ("--workers=many", "--workers must be a whole number"),
        ("--listen=8080", "HOST:PORT"),
        ("--tls-cert=cert.pem", "go together"),
        ("--databse-url=postgresql://u:hunter2@localhost", "--databse-url"),
    ],
)
def test_a_bad_flag_is_named(flag, cause):
    result = bsfcd(flag)
    assert result.returncode == 1 and cause in result.stderr and "hunter2" not in result.stderr


def test_a_short_key_is_refused(new_service):
    assert "at least 16 characters" in new_service(env={"BSFCD_API_KEY": "short"}).refusal()


def test_a_taken_port_and_a_taken_directory_are_explained(service, new_service):
    assert "already in use" in new_service(f"--listen={service.url.removeprefix('http://')}").refusal()
    assert "in use by another bsfcd" in new_service(f"--data-dir={service.data_dir}").refusal()


def test_check_ready(service):
    assert bsfcd("--check-ready", f"--listen={service.url.removeprefix('http://')}").returncode == 0
    assert bsfcd("--check-ready", "--listen=127.0.0.1:0").returncode == 1


def test_a_restart_keeps_the_generated_key_and_every_bit(new_service):
    service = new_service(env={"BSFCD_API_KEY": ""}, first_start=True).start()
    key_file = service.data_dir / "api-key"
    key = key_file.read_text().strip()
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert str(key_file) in service.log and key not in service.log

    def answers():
        api = Client(service.url, key)
        routes = ["", "/map?nx=9&ny=7&intervals=true", "/residuals"]
        return [
            api.get(f"/v1/models/{model['id']}{route}").expect(200).body
            for model in models
            for route in routes
        ]

    models = [Client(service.url, key).train(HONDA, method=method) for method in ("auto", "rf")]
    before, server = answers(), postmaster(service)
    service.stop()
    assert not Path(f"/proc/{server}").exists()
    service.start()
    assert answers() == before


@pytest.mark.parametrize("in_container", [False, True])
def test_the_key_is_shown_only_on_a_terminal_outside_a_container(service, in_container):
    if not in_container and any(map(os.path.exists, ["/.dockerenv", "/run/.containerenv"])):
        pytest.skip("this is a container")
    screen, terminal = pty.openpty()
    env = {**service.env, **({"BSFCD_IN_CONTAINER": "1"} if in_container else {})}
    command = [BINARY, "--listen=127.0.0.1:0", "--workers=0", f"--database-url={service.database_url}"]
    with subprocess.Popen(command, env=env, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"Listening" not in shown:
            shown += os.read(screen, 4096)
        process.terminate()
    os.close(screen)
    assert (f"/#key={KEY}".encode() in shown) != in_container
    assert (KEY.encode() in shown) != in_container


def test_the_private_database_is_private(service):
    assert stat.S_IMODE((service.data_dir / "postgres").stat().st_mode) == 0o700
    assert sql(service, "SHOW listen_addresses") == ""
    assert (
        sql(service, "SELECT string_agg(type || ' ' || auth_method, ',') FROM pg_hba_file_rules")
        == "local peer"
    )
    assert sql(service, "SHOW server_encoding") == "UTF8"
    environment = Path(f"/proc/{postmaster(service)}/environ")
    owner = environment.stat()  # a container's root may not read it
    assert KEY.encode() not in subprocess.check_output(
        ["cat", environment], user=owner.st_uid, group=owner.st_gid
    )


def test_a_long_path_with_odd_characters_serves_as_data_directory(new_service, tmp_path):
    service = new_service(f"--data-dir={tmp_path / ('it' + chr(39) + 's a long, long name ' * 8)}").start()
    assert predict(service.api, service.api.train(HONDA)).status == 200


def test_settings_for_other_servers_do_not_reach_the_private_one(new_service):
    service = new_service(env={"PGSERVICE": "work", "PGUSER": "other"}, first_start=True)
    assert service.start().api.get("/readyz").status == 200


@pytest.mark.skipif(os.geteuid() != 0, reason="only root could take a directory over")
def test_another_users_database_is_left_alone(new_service):
    service = new_service(first_start=True)
    (service.data_dir / "postgres/data").mkdir(parents=True)
    for folder in ("postgres", "postgres/data"):
        os.chown(service.data_dir / folder, 4321, 4321)
    assert "user with id 4321" in service.refusal() and (service.data_dir / "postgres").stat().st_uid == 4321


def test_a_database_from_a_newer_release_is_refused_untouched(new_service):
    host = new_service().start()
    sql(host, "INSERT INTO schema_migrations VALUES (999)")
    before = sql(host, "TABLE schema_migrations")
    assert "newer release" in new_service(env={"DATABASE_URL": host.database_url}).refusal()
    assert sql(host, "TABLE schema_migrations") == before


def test_replicas_that_start_together_migrate_once(service, new_service):
    sql(service, "CREATE DATABASE fresh")
    url = service.database_url.removesuffix("postgres") + "fresh"
    replicas = [new_service(f"--database-url={url}").launch() for _ in range(3)]
    eventually(lambda: all("Listening" in replica.log for replica in replicas))
    assert sum("Applying migrations/001" in replica.log for replica in replicas) == 1
    assert not any(replica.data_dir.exists() for replica in replicas)


@pytest.mark.parametrize(
    "form", ["nobody:hunter2@{host}/postgres", "bsfcd:hunter2%zz@{host}/x", "{host}/x?hunter2"]
)
def test_a_database_password_is_never_printed(service, new_service, form):
    host = re.search("@(.*)/", service.database_url)[1]
    log = new_service("--database-url=postgresql://" + form.format(host=host)).refusal()
    assert "Cannot connect to the database" in log and "hunter2" not in log


def test_tls(service, new_service, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test".split()
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(make + names, check=True, capture_output=True)
    shared = [f"--database-url={service.database_url}", "--workers=0", f"--tls-cert={certificate}"]

    secure = new_service(*shared, f"--tls-key={key}").start()
    api = Client(secure.url, tls=ssl.create_default_context(cafile=certificate))
    assert secure.url.startswith("https://") and api.upload(HONDA)["rows"] == 171
    listen = f"--listen={secure.url.removeprefix('https://')}"
    assert bsfcd("--check-ready", listen, *shared, f"--tls-key={key}").returncode == 0
    with pytest.raises(OSError):
        Client(secure.url).get("/healthz")
    assert "matching pair" in new_service(*shared, f"--tls-key={certificate}").refusal()
