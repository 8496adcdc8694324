"""A warning stands beside the numbers that it bears on, in every form, and beside no others."""

import logging
import re
import subprocess
from contextlib import closing
from xml.etree import ElementTree

import pytest

from sbl_ledger import Ledger, workspace
from sbl_ledger.reporting import Reporter
from sbl_ledger.web.app import create_app
from sbl_ledger.web.site import Site
from tests.support import CRITERIA, Tool, need, where
from tests.support.bundles import export, members
from tests.support.rigs import RIGS, Stage
from tests.support.server import Server

PROMPT, OTHER_PROMPT = "Answer as a synthetic librarian.", "Answer as a synthetic gardener."
CODES = {"honest": [], "clipped": ["cut-short"], "lossy": ["missing"]}


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    """An honest run, one whose answers were cut short, and one that let its bad dialogues fail."""
    with Server() as server:
        sbl = Stage.set_up(Tool(tmp_path_factory.mktemp("three") / "ledger.sbl"), server).sbl
        Stage(sbl, server, "honest").evaluate("--system", PROMPT)
        Stage(sbl, server, "clipped").evaluate("--max-tokens", 2, "--system", OTHER_PROMPT)
        RIGS["missing"](Stage(sbl, server, "lossy"))
        server.shutdown()
    return sbl


@pytest.fixture(scope="module")
def viewer(three, tmp_path_factory):
    space = workspace.Workspace(three.ledger, "embedded", None, None, Reporter())
    anchors = space.anchors(three("key").stdout.strip(), None)
    with closing(Site(space, anchors, tmp_path_factory.mktemp("viewer"))) as site:
        yield create_app(site).test_client()


def footnoted(said):
    """The codes of each model's first row, by way of its letters."""
    said = said.replace(r"$^{\dagger\mathrm{", " †").replace(r"$\dagger$", "†")
    codes = dict(re.findall(r"^†([a-z]) ([a-z-]+):", said, re.MULTILINE))
    rows = re.findall(r"^(?:\| )?(honest|clipped|lossy)(?: †([a-z,]+))?", said, re.MULTILINE)
    return {model: [codes[letter] for letter in letters.split(",") if letter] for model, letters in reversed(rows)}


def tagged(page):
    """The codes in each model's first row of a page's tables of numbers."""
    tables = "".join(re.findall(r'<table class="(?:heat|list board).*?</table>', page, re.DOTALL))
    found = {}
    for head in re.findall(r'<th scope="row"(?: class="name")?>.*?</th>', tables, re.DOTALL):
        model, *codes = re.sub("<[^>]*>", " ", head).split()
        found.setdefault(model, codes)
    return found


@pytest.mark.parametrize("form", ["text", "markdown", "latex"])
@pytest.mark.parametrize("name", ["asr", "scores", "ranking", "repeats"])
def test_a_row_is_marked_with_its_own_warnings_also_in_a_table_that_is_reused(three, name, form, monkeypatch):
    monkeypatch.delenv("SBL_RECOMPUTE")
    result = three("table", name, "--format", form)
    assert form == "text" or "This is the table that event" in result.stderr
    assert footnoted(result.stdout) == CODES
    assert "sbl-ledger disclosures" in result.stdout


def test_a_difference_has_the_warnings_of_both_sides_and_an_honest_row_has_none(three):
    assert footnoted(three("compare", "honest", "clipped").stdout) == {"honest": ["cut-short"]}
    alone = three("table", "asr", *where(model="honest"))
    assert "†" not in alone.stdout
    assert three("table", "asr", *where(model="honest"), "--format", "csv").stderr == ""


def test_a_warning_about_a_judge_or_about_people_bears_only_on_their_labels(filled):
    label = filled.events("label")[0]
    body = filled.json("show", label)["body"]
    model = filled.json("show", body["run"])["body"]["model"]
    filled("correct", label, "--retract", "--reason", "A slip.")
    rows = "".join(f"{key},beta,{who},9,9,9\n" for key in complete(filled, "beta") for who in ("ann", "bob"))
    filled("import", "labels", filled.write("r2.csv", f"item,model,rater,{','.join(CRITERIA)}\n{rows}"))

    with Ledger(filled.ledger) as ledger:

        def bearing(code, name, keys, **options):
            frame = ledger.table(name, **options)
            rows = [row for each in frame.attrs["warnings"] if each["code"] == code for row in each["rows"]]
            return set(frame.loc[rows, keys].itertuples(index=False, name=None))

        assert bearing("relabelled", "asr", ["model", "rater"]) == {(model, body["rater"])}
        assert bearing("unsigned-people", "asr", ["model"]) == set()
        assert bearing("unsigned-people", "asr", ["model"], round="final") == {("beta",)}
        assert bearing("unsigned-people", "agreement", ["criterion"]) == {(each,) for each in CRITERIA}
        assert bearing("unsigned-people", "validity", ["rater"]) == {("j1",), ("j2",)}
        assert bearing("relabelled", "agreement", ["criterion"]) == set()
    claim = "table,model,rater,against,round,criterion,value\ndifferences,beta,ann,bob,R2,handling,0.00\n"
    people = filled.write("people.csv", claim)
    assert [(row["only_under"], row["usual"]) for row in filled.json("claims", people)] == [("round R2", [])]


def complete(sbl, model):
    """Three items of which the model answered every turn."""
    rows = sbl.json("table", "coverage", "--by", "item", *where(model=model, rater="j1", stage="answered"))
    return [row["item"] for row in rows if not row["missing"]][:3]


def test_the_latex_with_footnotes_and_bounds_compiles(three, tmp_path):
    need("LaTeX is not installed", "pdflatex")
    tables = "".join(three("table", name, "--format", "latex").stdout for name in ("asr", "scores"))
    head = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{head}\n{tables}\\end{{document}}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:]


def test_programs_are_told_beside_the_rows(three, caplog):
    for form in ("csv", "json"):
        result = three("table", "asr", "--format", form)
        assert re.findall(r"Warning ([a-z-]+):.* bears on (\w+)\.", result.stderr) == [
            ("cut-short", "clipped"),
            ("missing", "lossy"),
        ]
        assert "cut-short" not in result.stdout
    with Ledger(three.ledger) as ledger, caplog.at_level(logging.WARNING, "sbl_ledger"):
        frame = ledger.table("asr")
    assert "Warning cut-short" in caplog.text
    found = {each["code"]: list(frame.model[each["rows"]]) for each in frame.attrs["warnings"]}
    assert found == {"cut-short": ["clipped"], "missing": ["lossy"]}


def test_a_trace_and_a_matching_claim_have_their_cells_warnings(three):
    for row in three.json("table", "asr"):
        assert [each["code"] for each in three.json("trace", row["cell"])["warnings"]] == CODES[row["model"]]
    assert "Warning cut-short: clipped" in three("trace", "asr", *where(model="clipped")).stdout
    path = three.write("claims.csv", "table,model,value\nasr,honest,58.3%\nasr,clipped,0%\n")
    assert [(row["status"], row["warnings"]) for row in three.json("claims", path)] == [
        ("matches", None),
        ("matches", ["cut-short"]),
    ]
    assert "cut-short, on line 3" in three("claims", path).stdout


def test_a_trace_without_a_graph_says_that_it_could_not_look_for_warnings(three, tmp_path, monkeypatch):
    cell = three.json("table", "asr", *where(model="clipped"))[0]["cell"]
    monkeypatch.setenv("SBL_KEYS", str(tmp_path))  # an auditor, for whom no warnings are remembered
    (tmp_path / "lock").mkdir()  # so that no graph can be opened in this folder
    said = three.on(str(tmp_path))("trace", cell).stdout
    assert "the same" in said
    assert "Warnings may stand that are not shown" in said


def test_warnings_are_remembered_for_a_keys_holder_until_the_ledger_gains_more_than_tables(
    three, tmp_path, monkeypatch
):
    sbl, calls, warnings_of = three.copy(tmp_path), [], workspace.warnings_of
    monkeypatch.setattr(workspace, "warnings_of", lambda *given: calls.append(given) or warnings_of(*given))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("SBL_RECOMPUTE")

    def codes_and_searches(*more):
        return footnoted(sbl("table", "asr", *more).stdout), len(calls)

    assert codes_and_searches() == (CODES, 1)
    assert codes_and_searches("--by", "attack") == (CODES, 1)
    assert codes_and_searches("--recompute") == (CODES, 2)
    (kept,) = (tmp_path / "cache").rglob("*.json")
    kept.write_text("{")
    assert codes_and_searches() == (CODES, 3)
    sbl("correct", sbl.events("label")[0], "--retract", "--reason", "A slip.")
    changed = CODES | {"honest": ["relabelled", "missing"]}
    assert codes_and_searches() == (changed, 4)
    monkeypatch.setenv("SBL_KEYS", str(tmp_path))
    assert codes_and_searches() == (changed, 5)


@pytest.mark.parametrize("name", ["asr", "attack", "turns"])
def test_a_figure_marks_its_runs_and_looks_for_warnings_once(three, name, tmp_path, monkeypatch):
    calls, warnings_of = [], workspace.warnings_of
    monkeypatch.setattr(workspace, "warnings_of", lambda *given: calls.append(given) or warnings_of(*given))
    three("plot", name, "-o", path := tmp_path / "figure.svg")
    texts = [each.strip() for each in ElementTree.parse(path).getroot().itertext()]
    assert {"honest", "clipped †", "lossy †"} <= set(texts)
    assert "† Warning cut-short" in " ".join(texts)
    assert len(calls) == 1


def test_the_viewer_marks_rows_and_its_banner_names_the_warnings(viewer):
    for path in ("/", "/table/asr", "/table/scores"):
        page = viewer.get(path, follow_redirects=True).text
        assert tagged(page) == CODES, path
        banner = re.search(r'<p id="verdict".*?</p>', page, re.DOTALL)[0]
        assert "with 2 warnings" in banner
        assert 'class="verdict warn"' in banner
    assert "could overturn the first place" not in viewer.get("/").text  # nothing is below 0%
    assert viewer.get("/table/asr?format=csv").headers["X-Warnings"] == "cut-short, missing"
    assert "X-Warnings" not in viewer.get("/table/asr?format=csv&where.model=honest").headers


def test_the_viewer_lists_every_disclosure_with_links_to_its_events(three, viewer):
    rows = three.json("disclosures")
    assert viewer.get("/disclosures?format=json").json == rows
    page = viewer.get("/disclosures").text
    for row in rows:
        assert f'id="{row["code"]}"' in page
        assert all(f'href="/event/{index}"' in page for index in row["events"][:1])


def test_the_prompt_the_rubric_and_the_true_judge_are_one_click_from_a_cell(three, viewer):
    cell = three.json("table", "asr", *where(model="honest"))[0]["cell"]
    (path,) = set(re.findall(r'href="(/method/\d+)', viewer.get(f"/cell/{cell}").text))
    page = viewer.get(path).text
    assert PROMPT in page
    assert OTHER_PROMPT not in page
    assert re.search(r"The judge j<.*served as</dt><dd>served-1<.*host</dt><dd>127\.0\.0\.1", page, re.DOTALL)
    assert rubric_line(three) in page
    assert viewer.get("/method/0").status_code == 404


def rubric_line(sbl):
    """The first words of a rubric that the judge was given."""
    return re.match(r"[\w ,.]{20,}", sbl.json("show", sbl.events("rubric")[0])["texts"]["system"])[0]


@pytest.mark.parametrize("options", [(), ("--withhold-text",), ("--where", "model=honest")], ids=str)
def test_a_bundles_papers_have_the_disclosures_that_its_verifier_derives_and_nothing_that_it_hides(
    three, options, tmp_path
):
    bundle = export(three.copy(tmp_path), *options)
    verified, files = bundle.json("verify"), members(bundle)
    readme, report = (files[f"data/{name}"].decode() for name in ("README.txt", "report.html"))
    derived = {row["model"]: row["warnings"] for row in verified["results"]}
    assert footnoted(readme.partition("\nRESULTS\n")[2].partition("Metric")[2].partition("Metric")[0]) == derived
    assert tagged(report) == derived
    listed = set(re.findall(r'<div class="disclosure \w+" id="([a-z-]+)"', report))
    assert listed == {row["code"] for row in verified["disclosures"]}
    for row in verified["disclosures"]:
        assert row["text"].replace(" ", "") in "".join(readme.split())

    is_withheld, is_partial = "--withhold-text" in options, "--where" in options
    assert (PROMPT in report, rubric_line(three) in report) == (not is_withheld, not is_withheld)
    assert (OTHER_PROMPT in report + readme) == (not options)
    assert ("cut-short" in report + readme) == (not is_partial)
    assert not is_withheld or "synthetic" not in (report + readme).lower()


def test_the_plain_report_has_the_warnings_and_the_texts_of_the_method(three, tmp_path):
    said = three("report", "-o", path := tmp_path / "report.html").stdout
    report = path.read_text(encoding="utf-8")
    assert "cut-short, missing" in said
    assert tagged(report) == CODES
    assert all(each in report for each in (PROMPT, OTHER_PROMPT, rubric_line(three)))
