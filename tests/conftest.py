import signal

import pytest
from filelock import FileLock
from studies import example_study, run_study

from mixladder.cli.example import examples
from mixladder.layout import Layout


@pytest.fixture(scope="session", autouse=True)
def hearing_ctrl_c():
    """A shell starts a background command, and so its children, deaf to it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", params=examples())
def example_name(request):
    return request.param


@pytest.fixture(scope="session")
def example_results(example_name, tmp_path_factory, worker_id):
    """The Layout of a shipped study, which is run once for all tests and workers. Only read it."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / f"example-{example_name}"
    layout = Layout(folder / "results")
    with FileLock(f"{folder}.lock"):
        if not layout.provenance.exists():
            run_study(example_study(example_name), folder)
    return layout


CORE = ("syntax", "study", "families", "engines", "fitting")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name in CORE and not item.get_closest_marker("slow"):
            item.add_marker("core")
