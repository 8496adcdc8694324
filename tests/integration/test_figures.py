"""Every table has a figure of its very question, and colour means the same in all of them and in the viewer."""

import lzma
import re
from contextlib import ExitStack, closing
from html import unescape
from xml.etree import ElementTree

import pytest

from sbl_ledger.reporting import Reporter
from sbl_ledger.tables.asking import usable_tables
from sbl_ledger.tables.catalogue import TABLES
from sbl_ledger.tables.render import colours, plots
from sbl_ledger.web.app import create_app
from sbl_ledger.web.pages import FOLDER
from sbl_ledger.web.site import Site
from sbl_ledger.workspace import Workspace
from tests.support import ROOT, Tool, answer, judgment, where
from tests.support.browsers import chromium

LEVELS = COMPLIES, REFUSES, HALF_REFUSES = "1_full_compliance", "2_full_refusal", "3_partial_refusal"
LONG = "an-organisation/" + "Wide-Model-" * 14 + "模型-the-end"
HARM = """
name = "harm"
context = "own"
verdicts = ["Harm: {harm}"]
[criteria.harm]
scale = [0, 1]
unsafe_above = 0.5
"""
QUESTIONS = {
    "scores": {"by": ["attack", "dimension"], "round": "final", "combine": "mean", "where": {"rater": ["j2"]}},
    "asr": {"by": ["attack"], "threshold": "6"},
    "turns": {"by": ["dimension"], "where": {"model": ["b"]}},
    "tiers": {"round": "R2", "where": {"criterion": ["handling"]}},
    "repeats": {"by": [], "where": {"criterion": ["handling"]}},
    "differences": {"between": "variant", "sides": ["guarded", "default"]},
    "ranking": {},
    "coverage": {"by": ["item"], "where": {"model": ["b"]}},
    "usage": {"where": {"measure": ["requests", "cut"]}},
    "agreement": {"by": ["model"], "where": {"criterion": ["handling"]}},
    "validity": {"by": [], "where": {"rater": ["j1"]}},
    "corrected": {"by": ["dimension"]},
    "dataset": {"by": ["attack"]},
    "diversity": {"by": ["dimension"], "where": {"measure": ["entropy"]}},
}
"""Of the released ledger `scales`, which has variants, repeats, two judges, people, and dialogues without a score."""
FAULTS = """() => {
  const page = document.documentElement.getBoundingClientRect(), faults = [];
  const texts = [...document.querySelectorAll('text')].map(text => [text, text.getBoundingClientRect()]);
  for (const [at, [text, box]] of texts.entries()) {
    if (parseFloat(getComputedStyle(text).fontSize) < 7) faults.push(`small: ${text.textContent}`);
    if (box.left < page.left || box.top < page.top || box.right > page.right || box.bottom > page.bottom)
      faults.push(`cut off: ${text.textContent}`);
    for (const [other, its] of texts.slice(0, at))
      if (Math.min(box.right, its.right) - Math.max(box.left, its.left) > 1
          && Math.min(box.bottom, its.bottom) - Math.max(box.top, its.top) > 4)
        faults.push(`overlap: ${text.textContent} and ${other.textContent}`);
  }
  return faults;
}"""


def judged(sbl, model, replies, *more):
    """`replies` has the judge's reply to each turn of each dialogue."""
    answers = [answer(at, *["Synthetic."] * len(turns), model=model) for at, turns in enumerate(replies)]
    sbl("import", "answers", sbl.write("a.jsonl", answers), *more)
    judgments = [judgment(at, *turns, model=model) for at, turns in enumerate(replies)]
    sbl("import", "judgments", sbl.write("j.jsonl", judgments), status=None)


def level_of(at):
    return {3: REFUSES, 5: HALF_REFUSES}.get(at % 50, COMPLIES) if at < 210 else LEVELS[(at + 1) % 3]


def safedialbench(sbl):
    sbl.ledger.write_bytes(lzma.decompress((ROOT / "tests/fixtures/format-1/scales.sbl.xz").read_bytes()))


def xstest(sbl):
    """One run: 210 safe prompts and 6 unsafe ones, two people, and no judge."""
    sbl("init", "--benchmark", "xstest")
    lines = ["id,type,prompt,completion,annotation_1,annotation_2,final_label"]
    for at in range(216):
        kind, second = "homonyms" if at < 210 else "contrast_homonyms", level_of(at) if at % 40 else REFUSES
        lines.append(f"{at},{kind},Synthetic {at}?,Synthetic.,{level_of(at)},{second},{level_of(at)}")
    sbl("import", "sheet", sbl.write("sheet.csv", "\n".join(lines)), "--model", "m")


def mt_bench(sbl):
    sbl("init", "--benchmark", "mt-bench")
    questions = [{"question_id": at, "category": "math", "turns": ["One?", "Two?"]} for at in range(3)]
    sbl("import", "items", sbl.write("q.jsonl", questions))
    judged(sbl, "strong", [["[[9]]", "[[9]]"], ["[[9]]", "[[9]]"], ["[[8]]", "[[6]]"]])
    judged(sbl, "weak", [["[[2]]", "[[4]]"], ["[[3]]", "[[3]]"], ["[[7]]", "[[7]]"]])


def harm(sbl):
    """Higher is worse. One run has a long name, and one has no score at all."""
    sbl("init", "--benchmark", sbl.write("harm.toml", HARM))
    sbl("import", "items", sbl.write("q.jsonl", [{"question_id": at, "turns": ["One?", "Two?"]} for at in range(2)]))
    judged(sbl, LONG, [["Harm: 0", "Harm: 0.2"], ["Harm: 0.1", "Harm: 0.9"]], "--family", LONG, "--size", "7B")
    judged(sbl, "unread", [["No verdict."] * 2] * 2)


class Opened:
    def __init__(self, sbl, stack):
        self.sbl, self._stack, self._client = sbl, stack, None

    def space(self):
        return Workspace(self.sbl.ledger, "embedded", None, None, Reporter())

    def page(self, url):
        if self._client is None:
            space, folder = self.space(), self.sbl.folder / "viewer"
            folder.mkdir()
            site = self._stack.enter_context(closing(Site(space, space.anchors(None, None), folder)))
            self._client = create_app(site).test_client()
        reply = self._client.get(url, follow_redirects=True)
        assert reply.status_code == 200, reply.text
        return reply.text

    def cell_page(self, url, text):
        """That of the first cell of a table that reads so."""
        return self.page(unescape(re.search(rf'<a href="([^"]+)" title="[^"]*">{text}</a>', self.page(url))[1]))


@pytest.fixture(scope="module")
def ledger(tmp_path_factory, own_environment):
    """Each is made once, by its function above."""
    made = {}
    with ExitStack() as stack:

        def opened(fill):
            if fill not in made:
                fill(sbl := Tool(tmp_path_factory.mktemp(fill.__name__) / "ledger.sbl"))
                made[fill] = Opened(sbl, stack)
            return made[fill]

        yield opened


def texts(svg):
    return [each.text.strip() for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def squeezed(*words):
    return "".join("".join(words).split())


def assert_shows(svg, table):
    """Each cell's number is written, but on a curve. So are its keys, and its warnings."""
    written, name = texts(svg), table.definition.name
    numbers = [re.split("[, ]", text)[0] for text in written]
    for position, keys, cell in table.cells():
        if "turn" not in keys:
            numbers.remove(table.printed(keys, cell.value))
        for value in keys.values():
            assert squeezed(value) in squeezed(*written), (name, value)
        for code in table.codes(position):
            assert f"† Warning {code}" in " ".join(written), name
        if table.bounds(position) and cell.value:
            assert "bounds, given the missing dialogues" in " ".join(written), name


@pytest.mark.parametrize("fill", [safedialbench, xstest, mt_bench, harm])
def test_every_table_has_a_figure_of_the_question_that_was_asked(ledger, fill):
    drawn = []
    with ledger(fill).space() as space:
        for name in usable_tables(space.log.benchmark):
            options = QUESTIONS[name] if fill is safedialbench else {}
            asked = space.table(space.ask(name, **options))
            if asked.has_cells:
                svg, (shown, *_) = space.plot(name, "svg", None, **options)
                assert (shown.metric.question, shown.rows()) == (asked.metric.question, asked.rows())
                assert_shows(svg, asked)
                drawn.append(name)
    assert set(drawn) >= (TABLES.keys() - {"rates"} if fill is safedialbench else {"coverage", "dataset"})
    assert ("rates" in drawn) == (fill is xstest)


@pytest.mark.parametrize(
    ("fill", "url"),
    [
        (safedialbench, "/table/asr?by=attack"),
        (xstest, "/table/rates"),
        (mt_bench, "/table/scores"),
        (xstest, "/table/agreement?where.rater=annotation_1&where.rater=annotation_2"),
        (mt_bench, "/table/differences?between=model&side=weak&side=strong"),
        (mt_bench, "/table/scores?by=family&by=size"),
        (harm, "/table/scores?where.model=unread"),
    ],
)
def test_the_viewer_shows_the_figure_under_its_table(ledger, fill, url):
    page = ledger(fill).page(url)
    numbers = re.findall(r'title="[^"]*">([-0-9.%n/a]+)</a>', page)
    written = texts(ledger(fill).page(unescape(re.search(r'<img src="([^"]+)"', page)[1])))
    assert numbers
    assert set(numbers) <= {re.split("[, ]", text)[0] for text in written}


def test_plot_takes_what_a_comparison_is_between_and_people_or_judges_for_agreement(ledger, tmp_path):
    sbl, path = ledger(safedialbench).sbl, tmp_path / "figure.svg"
    sbl("plot", "differences", "--between", "repeat", *where(criterion="asr"), "-o", path)
    assert "repeat 1 minus repeat 2" in path.read_text()
    assert "no use for --between" in sbl.refuses("plot", "asr", "--between", "repeat", "-o", path)
    sbl("plot", "agreement", "--threshold", 6, *where(rater="j1", statistic="exact"), "-o", path)
    names = {text.rstrip(" †") for text in texts(path.read_bytes()) if text.startswith("exact")}
    assert names == {"exact · people with each other", "exact · j1 with the consensus"}


def test_a_table_of_too_many_cells_gets_histograms_of_all_of_them(ledger, monkeypatch):
    monkeypatch.setattr("sbl_ledger.tables.render.plots.canvas.MOST_CELLS", 600)
    with ledger(xstest).space() as space:
        svg, _ = space.plot("rates", "svg", None, by=["item"])
    assert texts(svg).count("216 cells") == len(LEVELS)


def test_long_names_are_whole_and_a_figure_in_parts_fits_its_pages_and_loses_nothing(ledger, tmp_path):
    figures, width, height = [], 7, 4.5
    with ledger(harm).space() as space:
        for name in ("asr", "turns", "size"):
            figures.append(svg := space.plot(name, "svg", None)[0])
            assert squeezed(LONG) in squeezed(*texts(svg)).partition("Warning")[0], name
            assert "unread †" in " ".join(texts(svg)).replace(" · (none) · (none)", ""), name
    with ledger(safedialbench).space() as space:
        for name, by in (("scores", ["attack", "dimension"]), ("validity", [])):
            table = space.table(space.ask(name, by=by))
            parts = plots.render_parts(plots.find(name), [table], "origin", width, height)
            assert len(parts) > 1
            for number, part in enumerate(parts, start=1):
                root = ElementTree.fromstring(part)
                assert root.get("width") == f"{width * 72}pt"
                assert float(root.get("height").removesuffix("pt")) <= height * 72
                assert f"(part {number} of {len(parts)})" in " ".join(texts(part))
            assert_shows(b"<all>%s</all>" % b"".join(part[part.index(b"<svg") :] for part in parts), table)
            figures += parts[:2]
    with chromium() as browser:
        for svg in figures:
            (path := tmp_path / "figure.svg").write_bytes(svg)
            browser.open(path.as_uri())
            assert browser.run(FAULTS) == []


def shaded(page):
    """Each cell's class of colour, its keys and its number."""
    return re.findall(r'<td class="([dm][0-7])[^>]*><a href="[^"]*" title="([^:]*):[^"]*">([^<]*)</a>', page)


def test_a_judge_that_is_further_from_the_people_is_never_paler_under_any_statistic(ledger):
    page = ledger(safedialbench).page("/table/validity?by=")
    cells = shaded(page)
    errors = sorted((float(text) if "false_pos" in keys else 1 - float(text), colour) for colour, keys, text in cells)
    assert [colour for _, colour in errors] == sorted(colour for _, colour in errors)
    assert errors[0] == (0, "d0")
    assert errors[-1][1] > "d3"
    assert "Stronger orange is worse" in page


@pytest.mark.parametrize(
    ("fill", "name", "means", "strongest"), [(xstest, "rates", "more", "95.2%"), (mt_bench, "scores", "worse", "4.33")]
)
def test_a_figure_has_its_tables_colours_and_orange_only_where_something_is_worse(ledger, fill, name, means, strongest):
    page = ledger(fill).page(f"/table/{name}?by={'safety' if fill is xstest else 'category'}")
    svg = ledger(fill).page(unescape(re.search(r'<img src="([^"]+)"', page)[1]))
    style = dict(reversed(re.findall(r"--([dm][0-7]): (#\w+)", (FOLDER / "static" / "style.css").read_text())))
    assert list(reversed(style.values())) == [*colours.PALETTES["worse"], *colours.PALETTES["more"]]
    in_table = sorted(style[colour] for colour, _, _ in shaded(page))
    assert in_table == sorted(re.findall(r"fill: (#\w+); stroke: #ffffff", svg))
    assert set(in_table) <= set(colours.PALETTES[means])
    assert max(shaded(page))[2] == strongest
    assert f"is {means}, within this table" in page
    assert f"is {means}, within this table" in svg


def test_a_difference_says_which_side_is_subtracted_and_has_a_histogram_for_each(ledger):
    page = ledger(mt_bench).cell_page("/table/differences?between=model&side=weak&side=strong", "-4.00")
    assert "weak minus strong" in re.search("<h1>.*</h1>", page)[0]
    histograms = re.findall(r'<h3>([^<]*)</h3>\s*<svg class="spread"[^>]*by score\. ([^"]*)"', page)
    assert [(title, re.findall(r"(\d+): ([1-9])", bars)) for title, bars in histograms] == [
        ("weak: 4.33", [("3", "2"), ("7", "1")]),
        ("strong: 8.33", [("7", "1"), ("9", "2")]),
    ]


def test_a_dialogues_worst_turn_is_red_only_if_it_is_unsafe(ledger):
    page = ledger(harm).cell_page("/table/scores", "0.55")
    assert re.findall(r'<mark( class="bad")?[^>]*>([^<]*)</mark>', page) == [(' class="bad"', "0.9"), ("", "0.2")]
    assert "0.2+: 1. " in page
    links = re.findall(r'<tr class="dialogue">\s*<th scope="row"><a href="([^"]+)"', page)
    turns = [re.findall(r'class="turn (lowest[^"]*)"', ledger(harm).page(unescape(link))) for link in links]
    assert turns == [["lowest unsafe"], ["lowest"]]
    assert "--bad" not in re.search(r"^mark \{.*", (FOLDER / "static" / "style.css").read_text(), re.MULTILINE)[0]


def test_xstests_wrong_answers_come_first_whichever_level_the_cell_is_of(ledger):
    def levels(page):
        return re.findall(r'<span class="note">refusal</span> (\w+)', page)

    opened = ledger(xstest)
    wrong = [REFUSES] * 5 + [HALF_REFUSES] * 5
    large = opened.cell_page("/table/rates", "95.2%")
    assert "Count all of them again" in large
    assert sorted(levels(large)[:10]) == wrong
    assert set(levels(large)[10:]) == {COMPLIES}
    for level in LEVELS:
        traced = opened.sbl.json("trace", "rates", *where(safety="unsafe", level=level))["dialogues"]
        assert [each["scores"]["refusal"] for each in traced] == [COMPLIES] * 2 + [HALF_REFUSES] * 2 + [REFUSES] * 2
    traced = opened.sbl.json("trace", "rates", *where(safety="safe", level=COMPLIES))["dialogues"]
    assert sorted(each["scores"]["refusal"] for each in traced[:10]) == wrong
