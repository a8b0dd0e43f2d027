"""The manual's examples, typed into a shell page by page, as a reader would."""

import os
import re
import shutil
import subprocess

import pytest
import yaml
from harness import KEY, PROJECT

# These pages use the variables of answers.md, so they follow it in the same shell.
SEQUELS = {"answers": ["cycles", "calibration"]}


# The blocks that do not call `api`, by a command in each, and the test that does their work.
RUN_BY = {
    "./run  ": "tests/deploy/run root user",
    "docker build": "tests/deploy/run image",
    "cpack": "tests/deploy/run package",
    "tests/deploy/run": "itself",
    "./run test": "itself",
    "./run bench": "itself",
    "pg_dump": "test_backup.py",
    "psql": "test_backup.py",
    "docker compose": "test_the_deployments_get_their_files_and_secrets",
    "kubectl": "test_the_deployments_get_their_files_and_secrets",
}
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(path):
    return re.findall(r"^```sh\n(.*?)^```", path.read_text(), re.MULTILINE | re.DOTALL)


def calls_api(block):
    return re.search(r"(^|[ (])api ", block, re.MULTILINE)


def examples(path):
    return "".join(filter(calls_api, blocks(path)))


WALK_THROUGH = examples(PROJECT / "README.md")
SCRIPTS = {path.stem: script for path in sorted(PROJECT.glob("docs/*.md")) if (script := examples(path))}
for first, sequels in SEQUELS.items():
    SCRIPTS[first] += "".join(SCRIPTS.pop(sequel) for sequel in sequels)


@pytest.mark.parametrize("page", SCRIPTS)
def test_the_examples_run(service, tmp_path, page):
    for folder in ("examples", "tests"):
        (tmp_path / folder).symlink_to(PROJECT / folder)
    data_dir = tmp_path / ".local" / "share" / "bsfcd"
    data_dir.mkdir(parents=True)
    (data_dir / "api-key").write_text(KEY + "\n")
    (tmp_path / ".curlrc").write_text("fail-with-body\n")  # a refusal then shows on standard error

    assert "http://127.0.0.1:8080" in WALK_THROUGH
    script = (WALK_THROUGH + SCRIPTS[page]).replace("http://127.0.0.1:8080", service.url)
    shell = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script.replace("/var/lib/bsfcd", str(data_dir))],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (shell.returncode, shell.stderr) == (0, ""), shell.stdout[-1000:] + service.log[-1000:]


def test_every_other_block_has_its_test():
    others = [block for page in PAGES for block in blocks(page) if not calls_api(block)]
    assert [block for block in others if not any(command in block for command in RUN_BY)] == []


def test_the_deployments_get_their_files_and_secrets(tmp_path):
    """Docker and a cluster are out of a test's reach, so their programs only say how they were called."""
    docker = shutil.copytree(PROJECT / "docker", tmp_path / "docker", ignore=shutil.ignore_patterns(".env"))
    script = "".join(filter(re.compile("docker compose|kubectl").search, blocks(PROJECT / "docs/deploy.md")))
    stand_ins = 'docker() { echo "$@"; }; kubectl() { echo "$@"; }\n'
    calls = subprocess.check_output(["bash", "-euc", stand_ins + script], cwd=tmp_path, text=True)
    assert set(re.findall(r"-f (\S+)", calls)) == {"docker/compose.yaml", "docker/kubernetes.yaml"}

    compose = (docker / "compose.yaml").read_text()
    secrets = dict(line.split("=") for line in (docker / ".env").read_text().splitlines())
    assert set(secrets) == set(re.findall(r"\$\{(\w+):\?", compose)) and len(secrets["BSFCD_API_KEY"]) >= 16
    assert (docker / ".env").stat().st_mode & 0o077 == 0
    assert re.search(r"--scale (\w+)=", calls)[1] in yaml.safe_load(compose)["services"]

    name = re.search(r"secret generic (\w+)", calls)[1]
    wanted = re.findall(r"secretKeyRef: \{name: (\w+), key: (.+)\}", (docker / "kubernetes.yaml").read_text())
    assert {(name, key) for key in re.findall(r"--from-literal=([\w-]+)=", calls)} == set(wanted)


def test_links_lead_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in [*PAGES, PROJECT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, path, anchor)
