import os
import socket
import subprocess

import pytest
from hypothesis import settings

from tests.support import ROOT, Tool, need
from tests.support.evaluation import Evaluation
from tests.support.server import Server

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test sees the developer's ledger, graph or keys."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("SBL_", "NEO4J_", "OPENAI_", "ANTHROPIC_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("SBL_KEYS", str(tmp_path_factory.mktemp("keys")))
        patch.setenv("SBL_ACTOR", "tester")
        yield


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the published data sets are not beside this checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def neo4j():
    need("a real Neo4j needs a JDK (17 or later) and Maven", "javac", "mvn")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([ROOT / "tools" / "neo4j", str(port)], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("ready" in line for line in server.stdout), "Neo4j did not start"
            yield f"bolt://127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.fixture(scope="session", params=["embedded", "neo4j"])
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
def demo(tmp_path_factory, own_environment):
    """The demo's ledger, in its folder. Take a `copy` to do more than record tables."""
    sbl = Tool(tmp_path_factory.mktemp("demo") / "sbl-demo" / "ledger.sbl")
    sbl("demo", sbl.folder)
    return sbl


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
    monkeypatch.setattr("sbl_ledger.workflow.live.pacing.FIRST_WAIT", 0.001)
    with Server() as serving:
        yield serving
        serving.shutdown()
