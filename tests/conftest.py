import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent / "api"))
pytest.register_assert_rewrite("harness")

from harness import HONDA, PROJECT, Service  # noqa: E402


def scratch_folder(cleanup):
    """With a short path: a socket's is limited."""
    folder = Path(tempfile.mkdtemp(prefix="bsfcd-"))
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    return folder


@pytest.fixture(scope="session")
def blank_data():
    """A data directory after its first start. A copy spares a service initdb, and the waits for a busy disk:
    fsync guards against a loss of power, which no test brings about."""
    with ExitStack() as cleanup:
        first = Service(scratch_folder(cleanup), "--workers=0")
        cleanup.callback(first.stop)
        first.start().stop()
        (first.data_dir / "postgres/ballast").unlink(missing_ok=True)
        with (first.data_dir / "postgres/data/postgresql.auto.conf").open("a") as settings:
            settings.write("fsync = off\n")
        yield first.data_dir


def prepare_service(cleanup, blank_data, *flags, first_start=False, **options):
    service = Service(scratch_folder(cleanup), *flags, **options)
    cleanup.callback(service.stop)
    if not first_start and not any(flag.startswith(("--database-url", "--data-dir")) for flag in flags):
        subprocess.run(["cp", "--archive", blank_data, service.data_dir], check=True)
    return service


@pytest.fixture(scope="session")
def service(blank_data):
    """One service, with its private PostgreSQL, for all tests that do not disturb it."""
    with ExitStack() as cleanup:
        yield prepare_service(cleanup, blank_data).start()


@pytest.fixture(scope="session")
def api(service):
    return service.api


@pytest.fixture(scope="session")
def honda(api):
    return api.upload(HONDA, name="Honda")


@pytest.fixture(scope="session")
def honda_model(api, honda):
    return api.train(honda)


@pytest.fixture
def new_service(blank_data):
    """Makes services of the test's own, not yet started: new_service(*flags, env={}).start(). With
    first_start=True, the service makes its data directory itself."""
    with ExitStack() as cleanup:
        yield partial(prepare_service, cleanup, blank_data)


@pytest.fixture
def replica(service, new_service):
    """Starts further services on the shared one's database, without workers: replica(*flags)."""
    return lambda *flags: new_service(f"--database-url={service.database_url}", "--workers=0", *flags).start()


@pytest.fixture(scope="session")
def reference_data():
    """Real engine files whose licences keep them out of the project."""
    folder = Path(os.environ.get("BSFCD_REFERENCE_DATA", PROJECT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the reference data is absent (BSFCD_REFERENCE_DATA names its folder)")
    return folder
