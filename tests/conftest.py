import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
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
def service():
    """One service, with its private PostgreSQL, for all tests that do not disturb it."""
    with ExitStack() as cleanup:
        shared = Service(scratch_folder(cleanup))
        cleanup.callback(shared.stop)
        yield shared.start()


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
def new_service():
    """Makes services of the test's own, not yet started: new_service(*flags, env={}).start()."""
    with ExitStack() as cleanup:

        def make(*flags, **options):
            own = Service(scratch_folder(cleanup), *flags, **options)
            cleanup.callback(own.stop)
            return own

        yield make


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
