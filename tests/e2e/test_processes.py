"""Real processes: killed at random moments, and running side by side."""

import json
import subprocess
import sys
import time
from random import Random

import pytest
from filelock import FileLock

from tests.support import Tool, answer, item, where

ITEMS = 1500


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    sbl = Tool(tmp_path_factory.mktemp("prepared") / "ledger.sbl")
    sbl("init")
    sbl("import", "items", sbl.write("zh.jsonl", [item(id_, 2) for id_ in range(ITEMS)]))
    for model in "ab":
        sbl.write(
            f"{model}_zh.jsonl", [answer(id_, f"{model} {id_}", f"{id_} {model}", model=model) for id_ in range(ITEMS)]
        )
    return sbl


def finish(process):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return output


def duration(sbl, *arguments):
    start = time.monotonic()
    finish(sbl.start(*arguments))
    return time.monotonic() - start


def kill(process, after, once=lambda: True):
    while process.poll() is None and not once():
        time.sleep(0.001)
    time.sleep(after)
    process.kill()
    process.communicate()


def answered(sbl):
    return {row["model"]: row["n"] for row in sbl.json("table", "coverage", *where(stage="answered"))}


def test_an_import_that_is_killed_leaves_all_or_nothing(prepared, tmp_path):
    command, random = ["import", "answers", prepared.folder / "a_zh.jsonl"], Random(1)
    whole = prepared.copy(tmp_path / "whole")
    seconds, sizes = duration(whole, *command), []
    for trial in range(10):
        sbl = prepared.copy(tmp_path / str(trial))
        journal = sbl.folder / "ledger.sbl-wal"
        if trial % 2:  # while it writes, which is a small part of its time
            kill(
                sbl.start(*command), random.uniform(0, 0.08), lambda path=journal: path.exists() and path.stat().st_size
            )
        else:
            kill(sbl.start(*command), random.uniform(0, seconds))
        assert sbl.json("verify")["ok"]
        sizes.append(sbl.size)
    assert prepared.size in sizes
    assert set(sizes) <= {prepared.size, whole.size}
    sbl(*command)
    assert sbl.size == whole.size


def test_a_projection_that_is_killed_is_completed_by_the_next_command(prepared, tmp_path, graph, request):
    sbl, random = prepared.copy(tmp_path).on(graph), Random(2)
    sbl("import", "answers", prepared.folder / "a_zh.jsonl")
    seconds = duration(sbl, "graph", "rebuild")
    if graph != "embedded":
        request.getfixturevalue("neo4j_server").forget_plans()
    for _ in range(5):
        kill(sbl.start("graph", "rebuild"), random.uniform(0.25, 1) * seconds)
        assert sbl.json("verify")["ok"]
    assert answered(sbl) == {"a": 2 * ITEMS}


def test_commands_at_once_all_finish_correctly(prepared, tmp_path, graph):
    sbl = prepared.copy(tmp_path).on(graph)
    sbl("graph", "rebuild")  # Neo4j may hold another copy's continuation of this ledger
    imports = [sbl.start("import", "answers", prepared.folder / f"{model}_zh.jsonl") for model in "aba"]
    assert sorted(finish(process)[:8] for process in imports) == ["Nothing ", "Recorded", "Recorded"]
    readers = [
        sbl.start(*command, "--format", "json")
        for command in (["table", "coverage"], ["verify"], ["table", "coverage"])
    ]
    first, report, second = (json.loads(finish(process)) for process in readers)
    assert (first, report["ok"]) == (second, True)
    assert answered(sbl) == {"a": 2 * ITEMS, "b": 2 * ITEMS}
    assert len(sbl.events("metric")) == 1


def test_the_second_user_of_the_graph_waits_and_says_so(filled):
    before = filled("table", "asr").stdout
    with FileLock(filled.folder / "ledger.sbl.graph" / "lock"):
        process = filled.start("table", "asr")
        assert "Waiting for another command" in process.stderr.readline()
        assert process.poll() is None
    assert finish(process) == before


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "sbl_ledger", "import", "answers", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "click" in loaded
    heavy = "pandas numpy scipy pyarrow pydantic ladybug neo4j rich cryptography eventsourcing openpyxl httpx"
    assert loaded & set(heavy.split()) == set()


def test_a_closed_pipe_ends_quietly(prepared):
    with prepared.start("log") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""


def test_long_work_shows_progress_on_stderr(filled, monkeypatch):
    monkeypatch.setattr("sbl_ledger.cli.output._LINE_EVERY_SECONDS", 0)
    result = filled("verify", "--format", "json")
    assert "Replaying the rules: 100%" in result.stderr
    assert json.loads(result.stdout)["ok"]
