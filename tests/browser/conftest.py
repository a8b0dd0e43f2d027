import numpy as np
import pytest
from driver import Page, start_chromium
from harness import EXAMPLES, HONDA, KEY


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser") / "downloads"
    folder.mkdir()
    return folder


@pytest.fixture(scope="package")
def chromium(downloads):
    with start_chromium(downloads) as running:
        yield running


@pytest.fixture
def page(chromium, service, downloads):
    """The first view, signed in. It stays loaded between tests, which must end idle and log no error."""
    opened = Page(chromium, service.url, downloads)
    is_loaded = chromium.current_url.startswith(f"{service.url}/#/")
    (opened.go if is_loaded else opened.open)(f"#key={KEY}")
    opened.find(".drop")
    opened.errors()
    yield opened
    try:
        opened.settled()
        assert opened.errors() == []
    except AssertionError:
        opened.leave()
        raise


@pytest.fixture
def bench_file(request):
    """The Honda's points under the test's own name, since the page knows a file that it has seen."""
    return f"{request.node.name}.csv", HONDA.read_text()


@pytest.fixture
def honda_points():
    return np.loadtxt(HONDA, delimiter=",", skiprows=1)


@pytest.fixture(scope="package")
def diesel_model(api):
    return api.train(
        api.upload(EXAMPLES / "synthetic_diesel.csv", name="Diesel"), inputs="all", targets="all"
    )


@pytest.fixture(scope="package")
def sweep_model(api):
    dataset = api.upload(EXAMPLES / "synthetic_doe_test.csv", inputs="all", name="Sweep")
    return api.train(dataset, method="polynomial", params={"degree": 2})
