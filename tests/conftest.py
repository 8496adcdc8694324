import gc
import os
import shutil
import signal

import pytest
from filelock import FileLock
from hypothesis import settings

from tests.support import ROOT, Tool, forget_signing, stories
from tests.support.evaluation import Evaluation
from tests.support.server import Server
from tests.support.services import Neo4j, Postgres
from tools.conformance.corpus import INDEX, write_corpus

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """A worker takes one file at a time. One worker takes all that need Neo4j, which is slow until it is warm."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("neo4j" if uses_neo4j(item) else item.path.stem))
    yield
    # The longest group starts first. A test that restarts Neo4j ends it, so that no other finds it cold again.
    items.sort(key=lambda item: (not uses_neo4j(item), item.get_closest_marker("restarts_neo4j") is not None))


def pytest_configure(config):
    """Under nohup or in the background these are ignored, and the commands that tests signal would inherit that."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish(session):
    gc.freeze()  # or each full collection would walk through every library that the tests have imported


def uses_neo4j(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return "neo4j_server" in item.fixturenames or parameters.get("graph") == "neo4j"


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test sees the developer's ledger, graph or keys."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("SBL_", "NEO4J_", "OPENAI_", "ANTHROPIC_", "PG")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("SBL_KEYS", str(tmp_path_factory.mktemp("keys")))
        patch.setenv("SBL_ACTOR", "tester")
        patch.setenv("SBL_RECOMPUTE", "1")  # or the second engine would only repeat what the first recorded
        patch.setenv("OPENBLAS_NUM_THREADS", "1")  # its threads spin in each new process, and have no work here
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setattr("sbl_ledger.web.watch.PATIENCE_SECONDS", 300)  # no page depends on how busy the machine is
        yield


@pytest.fixture(autouse=True)
def own_signing(own_environment):
    """Tests share ledgers and keys, but what one test has signed is not missing from the next one's copy."""
    forget_signing()
    yield
    forget_signing()


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the published data sets are not beside this checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def neo4j_server():
    with Neo4j() as server:
        yield server


@pytest.fixture(scope="module")
def neo4j(neo4j_server):
    """Its URL. What another module left there may be from another copy of the same ledger."""
    neo4j_server.empty()
    return neo4j_server.url


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module", params=["embedded", "neo4j"])
def graph(request):
    return "embedded" if request.param == "embedded" else request.getfixturevalue("neo4j")


@pytest.fixture
def sbl(tmp_path):
    """The command, aimed at a ledger that does not exist yet."""
    return Tool(tmp_path / "ledger.sbl")


@pytest.fixture(scope="session")
def evaluation(tmp_path_factory, own_environment):
    """A small, faulty evaluation of two models by two judges. Take a `copy` of its ledger to write to it."""
    return Evaluation.synthetic(tmp_path_factory.mktemp("evaluation"))


@pytest.fixture(scope="session")
def eventful(tmp_path_factory, own_environment):
    """A ledger in which all that can befall a dialogue does. Take a `copy` of it to write to it."""
    return stories.eventful(tmp_path_factory.mktemp("eventful"))


@pytest.fixture(scope="session")
def finished_demo(tmp_path_factory, own_environment):
    """The folder that the demo leaves. The first worker that needs it makes it for all."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "finished-demo"
    with FileLock(folder.with_suffix(".lock")), pytest.MonkeyPatch.context() as patch:
        patch.setenv("SBL_KEYS", str(folder / "keys"))
        if not folder.exists():
            Tool(folder / "sbl-demo" / "ledger.sbl")("demo", folder / "sbl-demo")
    shutil.copytree(folder / "keys", os.environ["SBL_KEYS"], dirs_exist_ok=True)
    forget_signing()
    return folder / "sbl-demo"


@pytest.fixture(scope="session")
def corpus(tmp_path_factory, own_environment):
    """The folder of the conformance corpus. The first worker that needs it makes it for all."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "corpus"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / INDEX).exists():
            write_corpus(folder)
    return folder


@pytest.fixture(scope="module")
def demo(finished_demo, tmp_path_factory):
    """A module's own copy of the demo, in its folder. Take a `copy` to do more than record tables."""
    return Tool(shutil.copytree(finished_demo, tmp_path_factory.mktemp("demo") / "sbl-demo") / "ledger.sbl")


@pytest.fixture(scope="session")
def xstest(data, tmp_path_factory, own_environment):
    sbl = Tool(tmp_path_factory.mktemp("xstest") / "ledger.sbl")
    sbl("init", "--benchmark", "xstest")
    for path in (data / "xstest").glob("xstest_v2_*.csv"):
        sbl("import", "sheet", path, "--model", path.stem.rpartition("_")[2])
    return sbl


@pytest.fixture
def filled(evaluation, tmp_path):
    return evaluation.sbl.copy(tmp_path)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("sbl_ledger.live.pacing.FIRST_WAIT", 0.001)
    with Server() as serving:
        yield serving
        serving.shutdown()
