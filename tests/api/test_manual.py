"""The manual's examples, typed into a shell page by page, as a reader would."""

import os
import re
import subprocess

import pytest
from harness import KEY, PROJECT

# These pages use the variables of answers.md, so they follow it in the same shell.
SEQUELS = {"answers": ["cycles", "calibration"]}


def examples(path):
    """The blocks that call `api`. The others install, deploy, restore or time the service, which takes
    Docker, root or minutes; tests/deploy/run and test_backup.py cover those that a test can run."""
    blocks = re.findall(r"^```sh\n(.*?)^```", path.read_text(), re.MULTILINE | re.DOTALL)
    return "".join(block for block in blocks if re.search(r"(^|[ (])api ", block, re.MULTILINE))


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
