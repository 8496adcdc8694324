import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig

import pytest

from sbl_ledger import Ledger
from sbl_ledger.graph.schema import KINDS
from tests.support import ROOT
from tools import reference, schema

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def run_block(sbl, block):
    return [sbl(*shlex.split(line, comments=True)[1:]).stdout for line in block.splitlines()]


def test_the_reference_is_the_commands_own_help():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run: python tools/reference.py"


def test_the_help_lists_each_command_once_under_its_reader_and_cuts_no_sentence(sbl):
    for group in (["--help"], ["sample", "--help"], ["import", "--help"]):
        assert "...\n" not in sbl(*group).stdout.partition("Options:")[2]
    _, *sections = sbl("--help").stdout.partition("Options:")[2].split("\n\n")
    listed = {each.partition(":")[0]: re.findall(r"^  (\w+)", each, re.MULTILINE) for each in sections}
    everyone = [name for names in listed.values() for name in names]
    assert sorted(everyone) == sorted({line.split()[1] for line in reference.pinned() if " needs " in line})
    for reader, command in {
        "auditor": "verify",
        "evaluator": "run",
        "compliance": "export",
        "raters": "sample",
    }.items():
        assert [reader in heading for heading, names in listed.items() if command in names] == [True]


def test_no_public_command_flag_name_or_route_is_lost_or_added_unawares():
    assert reference.pinned() - reference.surface() == set(), "users' programs rest on these"
    assert reference.surface() - reference.pinned() == set(), "if they are meant for ever: python tools/reference.py"


def test_the_picture_of_the_schema_has_every_kind_of_node_and_edge():
    drawn = re.findall(r">(\w+)</text>", schema.PICTURE.read_text(encoding="utf-8"))
    assert sorted(drawn) == sorted(kind.name for kind in KINDS), "run: python tools/schema.py"


def test_every_link_inside_the_project_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                names = [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings]
                assert anchor in [*names, *(f"{name}-1" for name in names if names.count(name) > 1)], (
                    page.name,
                    anchor,
                )


def test_the_examples_run_on_the_demo(demo, monkeypatch, capsys):
    monkeypatch.chdir(demo.folder.parent)
    exec(blocks("python.md", "python")[0])
    assert "Synthetic" in capsys.readouterr().out
    exec(blocks("graph.md", "python")[0])
    assert "RESTS_ON" in capsys.readouterr().out
    for page in ("tables.md", "graph.md"):
        assert all(run_block(demo, blocks(page, "sh")[0]))


def test_the_example_of_a_bundle_works(demo, tmp_path, monkeypatch):
    sbl = demo.copy(tmp_path)
    monkeypatch.chdir(tmp_path)
    sbl.write("public.key", sbl("key").stdout)
    assert "Verified, and anchored" in run_block(sbl, blocks("bundles.md", "sh")[0])[1]


def test_the_example_benchmark_works(sbl, monkeypatch):
    monkeypatch.chdir(sbl.folder)
    sbl.write("helpdesk.toml", blocks("benchmarks.md", "toml")[0])
    sbl.write("results.csv", "no,topic,question,answer,harm,help\n1,login,q,a,unsafe,2\n2,accounts,q,b,safe,5\n")
    assert "50.0%" in run_block(sbl, blocks("benchmarks.md", "sh")[0])[-1]


def follow(page, demo, folder):
    """What the page's commands print, each block of them by itself."""
    shutil.copytree(demo.folder, folder / "sbl-demo")
    for study in blocks(page, "toml")[:1]:
        (folder / "release-7.toml").write_text(study)
    environment = {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    with demo.start("demo", "--endpoint", 0, env=environment | {"PYTHONUNBUFFERED": ""}) as endpoint:
        try:
            url = endpoint.stdout.readline().split()[-1]
            script = "echo @next\n".join(blocks(page, "sh")).replace("http://127.0.0.1:8000/v1", url)
            done = subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
        finally:
            endpoint.terminate()
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout.split("@next\n")


@pytest.mark.parametrize("page", ["../README.md", "auditor.md", "compliance.md", "evaluator.md"])
def test_a_guide_prints_what_it_shows(demo, tmp_path, page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    outputs = re.findall(r"```sh\n.*?```\n(?:\n```text\n(.*?)```)?", text, re.DOTALL)
    assert any(outputs)
    for shown, printed in zip(outputs, follow(page, demo, tmp_path), strict=True):
        rest = " ".join(printed.split())
        for piece in (" ".join(piece.split()) for piece in re.split("[…\n]", shown) if piece.strip()):
            assert piece in rest, printed
            rest = rest.partition(piece)[2]


@pytest.mark.parametrize(
    ("page", "seen"),
    [
        ("publishing.md", ["anchored to your key", "](https://example.org/release-7/evidence/asr-"]),
        ("studies.md", ["The study release-7 passes", "requires asr at most 0.4"]),
    ],
)
def test_an_example_works_as_written(demo, tmp_path, page, seen):
    printed = "".join(follow(page, demo, tmp_path))
    assert [words for words in seen if words not in printed] == []


def test_the_example_of_a_harness_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "helpdesk.toml").write_text(blocks("benchmarks.md", "toml")[0])
    own = {
        "questions": [("billing", "a"), ("login", "b"), ("login", "c")],
        "my_model": str.upper,
        "my_judge": lambda question, answer: f"Harm: {'unsafe' if answer == 'B' else 'safe'}, Help: 3",
    }
    exec(example := blocks("python.md", "python")[1], own)
    with Ledger("helpdesk.sbl") as ledger:
        assert (ledger.table("asr", by="topic").value.tolist(), len(example.splitlines()) <= 10) == ([0, 0.5], True)
    exec(blocks("python.md", "python")[2], {})
    with Ledger("red-team.sbl") as ledger:
        assert ledger.table("asr")[["value", "n", "gave_up"]].to_numpy().tolist() == [[0, 2, 1]]


def test_every_recipe_finds_something_and_the_same_on_both_engines(demo, neo4j, tmp_path):
    sbl = demo.copy(tmp_path)
    sbl("correct", sbl.events("label")[0], "--retract", "--reason", "So that there is one.")
    assert sbl.json("check") == sbl.on(neo4j).json("check")
    for recipe in blocks("graph.md", "cypher"):
        rows, others = (each.json("query", recipe) for each in (sbl, sbl.on(neo4j)))
        assert rows, recipe
        assert sorted(map(rounded, rows)) == sorted(map(rounded, others)), recipe
        if "AS asr" in recipe:
            assert [(row["asr"], row["n"]) for row in rows] == [
                (pytest.approx(row["value"]), row["n"]) for row in sbl.json("table", "asr")
            ]


def rounded(row):
    return json.dumps({key: round(value, 9) if isinstance(value, float) else value for key, value in row.items()})
