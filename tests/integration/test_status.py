"""`status`, completion and near misses: the ways in which the tool says what to type."""

import os
import shlex
import subprocess
import sysconfig

import pytest

from tests.support import answer, item, judge, run, verdict, with_items
from tests.support.bundles import export
from tests.support.server import chat


def follow(sbl, **words):
    """Runs the command that `status` puts first, and gives its name."""
    command = [words.get(word, word) for word in shlex.split(sbl.json("status")["next"][0]["command"])]
    sbl(*command)
    return command[0]


def test_following_its_advice_leads_from_an_empty_ledger_to_results(sbl, server, graph):
    sbl = sbl.on(graph)
    sbl("init")
    server.reply = lambda seen: chat(verdict(1, 2, 3) if seen.json["model"] == "j" else "An answer.")
    words = {"FILE": sbl.write("en.jsonl", [item(1, 2)]), "MODEL": "my model", "JUDGE": "j", "URL": server.url}
    assert [follow(sbl, **words) for _ in range(4)] == ["import", "run", "judge", "table"]
    assert sbl.json("verify", "--require-complete")["ok"]
    assert "export" in sbl("status").stdout
    export(sbl)
    assert "export" not in sbl("status").stdout


def test_the_advice_resumes_a_run_and_a_judge_with_their_own_settings(sbl, server):
    with_items(sbl, *(item(at, 2) for at in range(6)))
    server.reply = lambda seen: chat(verdict(1, 2, 3) if seen.json["model"] == "j" else "An answer.")
    own = ["--variant", "v 2", "--temperature", "0.7", "--max-tokens", 9, "--request-budget", 3, "--concurrency", 1]
    chosen = ["--sample", 4, "--seed", 5, "--where", "dimension=privacy", "--system", "Don't; $(ever)"]
    sbl(*run(server, *own, *chosen), status=3)
    size, (row,) = sbl.size, sbl.json("status")["runs"]
    assert (row["turns"], row["unanswered"], row["unlabelled"], sbl.size) == (8, 5, 3, size)
    assert server.url not in sbl("status").stdout
    assert follow(sbl, URL=server.url) == "run"
    sbl(*judge(server, *own, "--rater", "strict", "--extra", '{"top_p": 0.5}'), status=3)
    assert "5 responses without a label from strict" in sbl("status").stdout
    assert follow(sbl, URL=server.url) == "judge"
    assert sbl.json("status")["missing"] == []


def test_peoples_work_and_gaps_in_files_are_listed_but_a_reader_is_only_told_to_verify(sbl):
    with_items(sbl, item(1), item(2))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "a")]))
    sbl("sample", "draw", "panel", "--size", 1)
    sbl("item", "add", sbl.write("en.jsonl", [item(3)]))
    commands = [each["command"].split()[:2] for each in sbl.json("status")["missing"]]
    assert commands == [["item", "list"], ["import", "answers"], ["judge", "--model"], ["sample", "sheets"]]
    said = export(sbl)("status").stdout
    assert ("read-only" in said, "verify --key" in said, "import answers" in said) == (True, True, False)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sta", ["status"]),
        ("import i", ["items", "inspect"]),
        ("table r", ["rates", "repeats", "ranking"]),
        ("table asr --by attack,dim", ["attack,dimension"]),
        ("table asr --where lan", ["language="]),
        ("compare ", ["m"]),
        ("--ledger absent.sbl compare ", []),
    ],
)
def test_bash_completes_commands_and_the_ledgers_own_plain_names(sbl, typed, offered):
    with_items(sbl, item(1))("import", "answers", sbl.write("a.jsonl", [answer(1, "a"), answer(1, "a", model="$(x)")]))
    words = ["sbl-ledger", *typed.split(" ")]
    script = f"""{sbl("completion", "bash").stdout}
        COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}
        _sbl_ledger_completion sbl-ledger; echo "${{COMPREPLY[*]}}" """
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(["bash", "-c", script], cwd=sbl.folder, env={**os.environ, "PATH": path}, capture_output=True)
    assert (sorted(done.stdout.decode().split()), done.stderr) == (sorted(offered), b"")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("stauts", "status"),
        ("table score", "scores"),
        ("table asr --by atack", "attack"),
        ("table asr --where dimension=privcy", "privacy"),
        ("table scores --where criterion=handeling", "handling"),
        ("table asr --round fianl", "final"),
        ("plot turn -o t.svg", "turns"),
        ("log --type respnse", "response"),
        ("compare my-model my-modle", "my-model"),
        ("item show en-100", "en-10"),
    ],
)
def test_a_near_miss_suggests_the_right_name(sbl, typed, meant):
    with_items(sbl, item(10))("import", "answers", sbl.write("a.jsonl", [answer(10, "a", model="my-model")]))
    assert f"Did you mean {meant}" in sbl.refuses(*typed.split()).replace("'", "")
