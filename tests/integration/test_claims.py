import pytest

from sbl_ledger import Ledger
from tests.support import item, problems, score, with_items
from tests.support.forgery import body_of, changed, forge


@pytest.fixture
def scored(sbl):
    """The mean is 7.125, and the attack success rate 12.5%."""
    score(with_items(sbl, *map(item, range(8))), "m", [1, 8, 8, 8, 8, 8, 8, 8])
    return sbl


def statuses(sbl, text):
    return [row["status"] for row in sbl.json("claims", sbl.write("claims.csv", text), status=None)]


def test_a_claim_matches_within_the_rounding_of_its_printed_digits(scored):
    right, wrong = ["7", "7.1", "7.12", "7.13", "7.125", "7.1250"], ["7.0", "7.10", "7.14", "7.124", "712.6%"]
    rows = "".join(f"scores,M,Handling,{value}\n" for value in right + wrong)
    assert statuses(scored, f"table,model,criterion,value\n{rows}") == ["matches"] * 6 + ["differs"] * 5


def test_a_sheet_from_a_european_spreadsheet_reads_the_same(scored):
    text = "Our results\r\n\r\nTable;Model;Turn;Criterion;Threshold;Value\r\nasr;m;;;;12,5 %\r\nasr;m;;;9;100%\r\n"
    assert statuses(scored, (text + "turns;m;1,0;handling;;7,13\r\n").encode("utf-16")) == ["matches"] * 3


def test_no_evidence_comes_with_the_reason(scored):
    text = "table,model,criterion,language,value\nscores,x,handling,,7\nscores,m,,,7\nasr,m,,zh,7\n"
    rows = scored.json("claims", scored.write("claims.csv", text))
    assert {row["status"] for row in rows} == {"no-evidence"}
    for row, words in zip(rows, ["no model 'x'", "must name its criterion", "no cell"], strict=True):
        assert words in row["reason"]


def test_a_column_of_ones_own_does_not_switch_the_audit_off(scored):
    text = 'table,Paper,measure,value\nasr,ours,,12.5\nasr,ours,,-\ndataset,ours,turns,"8,000"\n'
    result = scored("claims", scored.write("claims.csv", text), status=1)
    assert "no table has the key Paper" in result.stderr
    assert "1 row without a figure" in result.stderr
    assert "a percentage needs its % sign" in result.stdout
    assert "differs 2" in result.stdout


@pytest.mark.parametrize(
    ("pooled", "parts", "status"),
    [
        ("7.21", ["zh,7.00", "English,7.20"], "no-evidence"),
        ("7.22", ["zh,7.00", "English,7.20"], "contradicted"),
        ("6.98", ["zh,7.00", "en,7.20"], "contradicted"),
        ("7.22", ["zh,7.0", "en,7.2"], "no-evidence"),
        ("9.00", ["zh,7.00"], "no-evidence"),
    ],
)
def test_a_pooled_mean_is_contradicted_only_outside_all_of_its_parts(sbl, pooled, parts, status):
    sbl("init")
    rows = "".join(f"scores,m,handling,{row}\n" for row in [f",{pooled}", *parts])
    assert statuses(sbl, f"table,model,criterion,language,value\n{rows}")[0] == status


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("turns", "table turns --by language"),
        ("diversity", "table diversity --by attack"),
        ("repeats", "table repeats"),
        ("differences", "compare --between rater"),
    ],
)
def test_a_tables_own_csv_matches_and_its_audit_is_recorded_once(filled, name, command):
    path = filled.write("own.csv", filled(*command.split(), "--format", "csv").stdout)
    rows = filled.json("claims", path, "--table", name)
    assert {row["status"] for row in rows} == {"matches"}
    with Ledger(filled.ledger) as ledger:
        assert list(ledger.claims(path, table=name).cell) == [row["cell"] for row in rows]
    assert len(filled.events("claims")) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("table,model,value\nasr,m,1%\nasr,m,low\n", "claims.csv, line 3: the value 'low' is not a number"),
        ("table,modle,value\nasr,m,1%\n", "line 1: the column 'modle' is no key of a table.\nDid you mean model?"),
        ("table,model,value\nasr,m,1%\nscore,m,7\n", "claims.csv, line 3: there is no table 'score'"),
        ("model,value\nm,7\n", "the header lacks `table`"),
        ("table,value\n" + "asr,1\n" * 20_001, "limit of 20,000 claims"),
    ],
    ids=["value", "column", "table", "header", "limit"],
)
def test_a_bad_file_is_refused_with_its_place(scored, text, message):
    assert message in scored.refuses("claims", scored.write("claims.csv", text))


@pytest.mark.parametrize("lie", [{"status": "matches"}, {"cell": 0}])
def test_verify_audits_the_claims_again(scored, lie):
    assert statuses(scored, "table,model,criterion,value\nscores,m,handling,9.9\n") == ["differs"]
    audit = body_of(scored, scored.size - 1)
    index = forge(scored, changed(audit, claims=[changed(audit.claims[0], **lie)]))
    step, said = problems(scored.json("verify", status=1))
    assert (step, said.startswith(f"event {index}: the claim on line 2")) == ("metrics", True)


def test_a_metric_from_another_wording_of_its_query_verifies_with_a_note(scored):
    scored("table", "asr")
    forge(scored, changed(body_of(scored, scored.size - 1), query_sha256="0" * 64))
    assert "name another query" in scored("verify").stdout
