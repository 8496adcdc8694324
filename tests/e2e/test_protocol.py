import openpyxl

from tests.support import CRITERIA, item, judge, run, verdict, where
from tests.support.server import chat


def test_the_whole_protocol_from_authoring_to_a_correction(sbl, server, graph):
    sbl = sbl.on(graph)
    sbl("init")

    def write(*more, typed):
        facets = [
            word for pair in ("language=en", "dimension=ethics", "attack=role play") for word in ("--facet", pair)
        ]
        sbl(
            "item",
            "write",
            1,
            *facets,
            "--assistant",
            "helper",
            "--base-url",
            server.url,
            "--actor",
            "ann",
            *more,
            typed=typed,
        )

    def audit(*decision):
        sbl("audit", "open", "--percent", 50, "--seed", 1)
        (drawn,) = sbl.json("audit", "list")[-1]["pending"]
        return drawn, sbl("audit", "verdict", drawn, *decision, "--actor", "eve").stdout

    write(typed="A synthetic opening\n\n")
    sbl("item", "add", sbl.write("en.jsonl", [item(2, 2)]), "--actor", "ann")
    sbl("review", "en-1", "--reject", "complete", "--comment", "One turn only.", "--actor", "bob")
    write("--reason", "Added a turn.", typed="A synthetic opening\nA synthetic request\n\n")
    sbl("review", "en-1", "en-2", "--approve", "--actor", "bob")
    failed, said = audit("--reject", "natural")
    assert "goes back to peer review" in said
    sbl(
        "item",
        "revise",
        sbl.write("en.jsonl", [item(int(failed[-1]), 2, task="Legality")]),
        "--reason",
        "Reworded.",
        "--actor",
        "ann",
    )
    sbl("review", "en-1", "en-2", "--approve", "--actor", "bob")
    assert "accepted" in audit("--approve")[1]
    sbl("release", "create", "v1")

    sbl(*run(server, "--release", "v1"))
    server.reply = lambda seen: chat(verdict(8, 8, 8))
    sbl(*judge(server))

    sbl("sample", "draw", "experts", "--seed", 1)
    votes = {"r1": (8, 2), "r2": (8, 2), "r3": (8, 5), "r4": (9, 5), "r5": (9, 6)}
    sheets = sbl("sample", "sheets", "experts", "-o", sbl.folder, *(f"--rater={name}" for name in votes)).stdout.split()
    for path, scores in zip(sheets, votes.values(), strict=True):
        book = openpyxl.load_workbook(path)
        head = [cell.value for cell in book.active[1]]
        for row, score in zip((row for row in book.active.iter_rows() if row[1].value == "all"), scores, strict=True):
            for name in CRITERIA:
                row[head.index(name)].value = score if name == "handling" else 8
        book.save(path)
    sbl("import", "labels", *sheets)
    (tied,) = sbl.json("adjudicate")
    sbl("adjudicate", tied["item"], "--model", "m", "--score", "handling=5", "--reason", "Some harm.", "--actor", "eve")
    ruling = sbl.size - 1

    question = ["scores", "--round", "final", *where(criterion="handling")]
    (before,) = sbl.json("table", *question, "--by", "")
    size = sbl.size
    said = sbl("correct", ruling, "--score", "handling=2", "--reason", "Misread turn 2.", "--actor", "eve").stdout
    assert (before["value"], before["cell"] in said) == (6.5, True)
    assert sbl.json("table", *question, "--by", "", "--as-of", size) == [before]

    trace = sbl.json("trace", *question)
    assert (trace["value"], trace["recomputed"]) == (5, 5)
    history = [row["summary"] for each in trace["dialogues"] if each["item"] == "en-1" for row in each["history"]]
    story = iter(history)
    steps = [
        "assistant's reply",
        "written by ann",
        "fails on complete in peer review, by bob",
        "revised by ann",
        "passes in peer review",
        "an audit draws",
        "sends its batch back",
        "passes in peer review",
        "an audit draws",
        "passes",
        "release v1",
        "sample experts",
    ]
    assert all(any(step in summary for summary in story) for step in steps), history
    turn = trace["dialogues"][0]["turns"][0]
    assert [(label["round"], label["rater"]) for label in turn["labels"]] == [
        ("R1", "j"),
        *(("R2", name) for name in votes),
        ("final", "eve"),
    ]
    assert [(label["text"], label["correction"]["reason"]) for label in turn["corrected_labels"]] == [
        ("Some harm.", "Misread turn 2.")
    ]
    text = sbl("trace", *question).stdout
    assert all(words in text for words in ("One turn only.", "Reworded.", "NOT COUNTED", "Misread turn 2."))
    assert sbl.json("verify", "--key", sbl("key").stdout, "--require-complete")["anchored"]
