import re
import shlex

from tests.support import ROOT
from tools import reference

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def run_block(sbl, block):
    return [sbl(*shlex.split(line, comments=True)[1:]).stdout for line in block.splitlines()]


def test_the_reference_is_the_commands_own_help():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run: python tools/reference.py"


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
