"""Every command of docs/paper.md, on the demo, against a naive computation."""

import re
import shlex
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support import ROOT, need, where
from tests.support.naive import Naive, assert_same_values

PAGE = (ROOT / "docs" / "paper.md").read_text(encoding="utf-8")
COMMANDS = re.findall(r"`((?:table|plot|compare) [^`]+)`", PAGE.partition("What these need")[0])
pytestmark = pytest.mark.filterwarnings("ignore")  # the libraries warn of undefined statistics


@pytest.fixture(scope="module")
def naive(demo):
    return Naive(demo)


@pytest.mark.parametrize("command", [each for each in COMMANDS if not each.startswith("plot")])
def test_a_table_of_the_paper_equals_the_naive_one_and_traces(demo, naive, graph, command, monkeypatch):
    words = shlex.split(command)
    rows = demo.on(graph).json(*words)
    name = "differences" if words[0] == "compare" else words[1]
    assert_same_values(rows, naive, name, where=[word.split("=") for word in words if "=" in word])
    for row in rows[:: len(rows) // 3 + 1] + rows[-1:]:
        assert demo.json("trace", row["cell"])["recomputed"] == row["value"]
    if name not in ("dataset", "diversity"):
        assert all(row["low"] <= row["value"] <= row["high"] for row in rows if row["value"] is not None)
    monkeypatch.delenv("SBL_RECOMPUTE")
    assert f"Metric {rows[0]['cell'].partition('.')[0]}" in demo(*words, "--format", "markdown").stdout


@pytest.mark.parametrize("command", [each for each in COMMANDS if each.startswith("plot")])
def test_a_figure_carries_the_id_of_a_recorded_metric(demo, graph, command, tmp_path):
    said = demo.on(graph)(*shlex.split(command), "-o", tmp_path / "figure.svg").stdout
    text = " ".join(ElementTree.parse(tmp_path / "figure.svg").getroot().itertext())
    ids = re.findall(r"metric (\d+)", said)
    assert ids
    for index in ids:
        assert f"{demo.json('show', index)['body']['table']} {index}" in text


def test_a_figure_shows_its_tables_numbers_in_each_format(demo, naive, tmp_path):
    for ending, start in (("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")):
        index = demo("plot", "asr", "-o", path := tmp_path / f"asr.{ending}").stdout.split()[-1].rstrip(".")
        assert path.read_bytes().startswith(start)
        assert f"Metric: asr {index}.".encode() in path.read_bytes()
    for value in naive.table("asr", ["model", "variant", "repeat", "rater"]):
        assert f" {value + 1e-9:.1%}," in (tmp_path / "asr.svg").read_text()
    assert "End it in .svg" in demo.refuses("plot", "asr", "-o", tmp_path / "asr.jpg")
    assert "a profile is of one model" in demo("plot", "profile", "-o", tmp_path / "p.svg", status=2).stderr
    assert not (tmp_path / "p.svg").exists()


@pytest.mark.parametrize(("combine", "threshold"), [("mean", 7), ("last", 7), ("min", 8.5), ("mean", 6)])
def test_the_threshold_and_the_way_to_combine_are_recorded_parameters(demo, naive, graph, combine, threshold):
    for name in ("asr", "validity"):
        rows = demo.on(graph).json("table", name, "--by", "", "--combine", combine, "--threshold", threshold)
        assert_same_values(rows, naive, name, combine=combine, threshold=threshold)
        trace = demo.json("trace", rows[-1]["cell"])
        assert (trace["matches"], trace["combine"], trace["threshold"] or 7) == (True, combine, threshold)


def test_the_latex_of_every_table_compiles(demo, tmp_path, monkeypatch):
    monkeypatch.delenv("SBL_RECOMPUTE")
    need("LaTeX is not installed", "pdflatex")
    tables = [demo(*shlex.split(each), "--format", "latex").stdout for each in COMMANDS if not each.startswith("plot")]
    assert all("\\textbf{" in each and "\\underline{" in each for each in tables[:2])
    head = "\\documentclass{article}\\usepackage{booktabs,graphicx}\\begin{document}\n"
    (tmp_path / "paper.tex").write_text(head + "\\clearpage\n".join(tables) + "\\end{document}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:]


def test_the_best_and_the_worst_of_each_column_are_marked(demo, naive):
    """Among the repeats of a model that lacks no dialogue."""
    runs = {"model": "scripted-careful", "rater": "scripted-strict"}
    scores = naive.table("scores", ["model", "repeat", "language"], runs)
    said = demo("table", "scores", "--by", "language", *where(**runs, criterion="handling"), "--format", "markdown")
    rows = [line.split(" | ") for line in said.stdout.splitlines() if line.startswith("| scripted")]
    assert len(rows) == len(scores) // 2
    for column in zip(*(row[2:4] for row in rows), strict=True):
        values = [float(cell.strip("*")) for cell in column]
        assert [cell.count("*") for cell in column] == [{max(values): 4, min(values): 2}.get(v, 0) for v in values]


def test_the_manuals_examples_of_claims_and_diff_run(demo, monkeypatch):
    monkeypatch.chdir(demo.folder.parent)
    page = (ROOT / "docs" / "auditing.md").read_text(encoding="utf-8")
    claims, diff = (shlex.split(re.search(rf"sbl-ledger ({name} .*)", page)[1]) for name in ("claims", "diff"))
    statuses = [row["status"] for row in demo.json(*claims, status=1)]
    assert statuses == ["matches", "differs", "contradicted", "no-evidence", "no-evidence"]
    assert "cells moved" in demo(*diff).stdout
