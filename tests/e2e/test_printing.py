"""The report on paper: Chromium prints it, and PDFium says how large each glyph came out, and where."""

import re
from base64 import b64decode
from collections import Counter
from xml.etree import ElementTree

import pytest

from tests.support import Tool, answer, item, judgment, verdict, with_items
from tests.support.browsers import SECONDS, chromium
from tests.support.bundles import export, members
from tests.support.printing import JUDGES, MODELS, at_the_papers_size, printed, squeezed

PAPERS = ["A4", "Letter"]
MARGIN = 14 / 25.4 * 72 - 1
"""In points, less the little that a glyph may stick out of its box."""
TEXTS = """() => {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT), texts = [];
  while (walker.nextNode()) {
    if (!walker.currentNode.parentElement.closest("nav, .name span")) texts.push(walker.currentNode.data);
  }
  return texts;
}"""
NUMBERS = """() => [...document.querySelectorAll(".heat tbody tr:not(.more)")].map(
  row => [...row.querySelectorAll("td")].map(cell => cell.textContent).join(""))"""


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        browser.page.set_default_timeout(SECONDS * 1000)
        yield browser.page


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    sbl = at_the_papers_size(Tool(tmp_path_factory.mktemp("large") / "ledger.sbl"))
    return sbl.write("report.html", members(export(sbl, "--examples", 1))["data/report.html"])


def in_figures(page):
    """The texts of each."""
    sources = page.eval_on_selector_all("figure img", "images => images.map(image => image.src)")
    drawings = [ElementTree.fromstring(b64decode(source.partition(",")[2])) for source in sources]
    return [["".join(text.itertext()) for text in each.iterfind(".//{*}text")] for each in drawings]


def within_margins(page, paper):
    """The text of each sheet, and the smallest size on any. Only a sheet's number may stand in its margin."""
    sheets, texts = printed(page, paper), []
    for number, glyphs in enumerate(sheets, start=1):
        assert "".join(each.character for each in glyphs if each.clearance < MARGIN) == f"{number}of{len(sheets)}"
        texts.append(squeezed("".join(each.character for each in glyphs if each.clearance >= MARGIN)))
    return texts, min(each.points for glyphs in sheets for each in glyphs)


def cut_off(page, sheets):
    """Texts and rows of numbers that paper has less often than the page, and figures that no sheet has whole."""
    whole = "".join(sheets)
    wanted = Counter(map(squeezed, page.evaluate(TEXTS))) | Counter(map(squeezed, page.evaluate(NUMBERS)))
    lost = [text for text, times in wanted.items() if whole.count(text) < times]
    for texts in in_figures(page):
        lost += min(([text for text in texts if squeezed(text) not in sheet] for sheet in sheets), key=len)
    return lost


def test_the_measure_sees_text_that_was_shrunk_to_fit_and_text_that_was_cut(page):
    page.set_content('<main><p style="font-size: 9pt">Small</p></main>')
    assert min(each.points for each in printed(page, "A4")[0]) == pytest.approx(9, abs=0.05)
    page.set_content('<main><p style="font-size: 9pt; width: 300mm; text-align: right">Shrunk</p></main>')
    assert max(each.points for each in printed(page, "A4")[0]) < 7
    page.set_content('<main>Here<p style="width: 900mm; text-align: right">Gone</p></main>')
    assert cut_off(page, ["".join(each.character for each in printed(page, "A4")[0])]) == ["Gone"]


@pytest.mark.parametrize("paper", PAPERS)
def test_the_report_of_19_models_and_two_judges_prints_whole_and_in_7_points_or_more(large, page, paper):
    page.goto(large.as_uri())
    sheets, smallest = within_margins(page, paper)
    assert smallest >= 7
    assert cut_off(page, sheets) == []
    assert len(sheets) <= 70

    for title in ("Attack success rate", "Mean score by turn"):
        drawn = [squeezed("".join(texts)) for texts in in_figures(page) if title in "".join(texts)]
        assert all(name in "".join(drawn) for name in (*MODELS, *JUDGES))
    with_rows = [sheet for sheet in sheets if re.search(r"gpt-3\.5-turbo-0125(\d+\.\d\d){3}", sheet)]
    assert len(with_rows) > 5
    assert all("Meandialoguescore" in sheet or "Meanscorebyturn" in sheet for sheet in with_rows)
    assert all("modelrater" in sheet for sheet in with_rows)


def test_a_table_in_parts_has_every_number_under_its_own_heads(large, page):
    page.goto(large.as_uri())
    parts = page.locator("section", has=page.get_by_text("Mean dialogue score, by attack")).locator("table").all()
    assert len(parts) > 1
    shown = {}
    for part in parts:
        attacks = part.locator("th.group").all_text_contents()
        criteria = part.locator("abbr").evaluate_all("all => all.map(each => each.title)")
        rows = "rows => rows.map(row => [...row.cells].map(cell => cell.firstChild?.textContent))"
        for model, judge, *numbers in part.locator("tbody tr:not(.more)").evaluate_all(rows):
            shown |= {(model, judge, attacks[at // 3], name): numbers[at] for at, name in enumerate(criteria)}
    rows = Tool(large.parent / "ledger.sbl").json("table", "scores", "--by", "attack")
    assert len(rows) == 19 * 2 * 7 * 3
    assert shown == {
        (row["model"], row["rater"], row["attack"], row["criterion"]): f"{row['value']:.2f}" for row in rows
    }


def test_names_without_a_place_to_break_print_whole_too(tmp_path, page):
    sbl, name = with_items(Tool(tmp_path / "ledger.sbl"), item(0, 12)), "W" * 120
    for variant in ("v" * 60, "w" * 60):
        answers = sbl.write("a.jsonl", [answer(0, *["x" * 900] * 12, model=name)])
        sbl("import", "answers", answers, "--variant", variant)
        judged = [judgment(0, *[verdict(10, 10, 10)] * 12, model=name, judge=each * 80) for each in "jk"]
        sbl("import", "judgments", sbl.write("j.jsonl", judged), "--variant", variant)
    sbl("report", "-o", path := tmp_path / "report.html", "--organisation", "O" * 150)
    page.goto(path.as_uri())
    sheets, smallest = within_margins(page, "Letter")
    assert smallest >= 7
    assert cut_off(page, sheets) == []
