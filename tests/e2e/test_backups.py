"""People stop commands, and treat the ledger as one file: they copy it, move it, and put a backup over it."""

import os
import pty
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path, PureWindowsPath
from random import Random
from threading import Event

import httpx
import pytest

from sbl_ledger import BadInput, IntegrityFailure, Ledger
from sbl_ledger.ledger.drives import network_drive, sqlite_uri
from tests.support import ROOT, Tool, answer, item, run, score, with_items
from tests.support.bundles import export
from tests.support.server import chat

SIGNALS = [signal.SIGHUP, signal.SIGTERM, signal.SIGINT, signal.SIGKILL]


def journal_of(sbl):
    return Path(f"{sbl.ledger}-wal")


def size_alone(sbl):
    """How many events a plain copy of the file has, by SQLite alone."""
    with closing(sqlite3.connect(f"{sbl.ledger.as_uri()}?immutable=1", uri=True)) as database:
        return database.execute("SELECT count(*) FROM events").fetchone()[0]


def add_item(sbl, id_, status=0):
    return sbl("import", "items", sbl.write("more_en.jsonl", [item(id_)]), status=status)


def with_backup(sbl, items=40):
    """The backup lacks many pages of the ledger, so that no journal makes up for them."""
    with_items(sbl, item(0))
    backup = Path(shutil.copy(sbl.ledger, sbl.folder / "backup.sbl"))
    sbl("import", "items", sbl.write("rest_en.jsonl", [item(id_, 3) for id_ in range(1, items)]))
    return backup


def stop_a_run(sbl, server, number, calls, delay=0.0):
    """Returns how many events were acknowledged: another command had seen them when the signal was sent."""
    is_far_enough, is_counted = Event(), Event()

    def reply(seen):
        if len(server.seen) >= calls:
            is_far_enough.set()
            is_counted.wait(30)
        return chat(f"Synthetic reply {len(server.seen)}")

    server.seen, server.reply = [], reply
    with sbl.start(*run(server, "--concurrency", 2)) as process:
        assert is_far_enough.wait(60)
        acknowledged = sbl.size
        is_counted.set()
        time.sleep(delay)
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    return acknowledged


def stop_an_import(sbl, number, delay):
    """The signal comes as it writes, which is a small part of its time."""
    acknowledged = sbl.size
    answers = sbl.write("a_en.jsonl", [answer(id_, *[os.urandom(4000).hex()] * 3) for id_ in range(1, 40)])
    with sbl.start("import", "answers", answers) as process:
        while process.poll() is None and not (sbl.folder / "ledger.sbl.locks" / "writer").exists():
            time.sleep(0.001)
        time.sleep(delay)
        process.send_signal(number)
        process.communicate(timeout=60)
    return sbl.size if process.returncode == 0 else acknowledged


@pytest.mark.parametrize("act", ["copy", "move", "restore"])
@pytest.mark.parametrize("number", SIGNALS, ids=lambda number: number.name)
def test_a_stopped_writer_loses_nothing_unremarked(sbl, server, number, act):
    random, backup = Random(f"{number.name} {act}"), with_backup(sbl)
    shutil.rmtree(sbl.folder / "ledger.sbl.locks")
    if number != signal.SIGKILL and random.random() < 0.4:
        acknowledged = stop_an_import(sbl, number, random.uniform(0, 0.1))
    else:
        acknowledged = stop_a_run(sbl, server, number, random.randint(5, 40), random.uniform(0, 0.02))
    journal = journal_of(sbl).read_bytes() if journal_of(sbl).exists() else b""
    assert bool(journal) == (number == signal.SIGKILL)

    if act == "restore":
        replaced = Tool(Path(shutil.copy(sbl.ledger, sbl.folder / "replaced.sbl")))
        shutil.copy(backup, sbl.ledger)
        said = sbl("checkpoint").stderr
        assert sbl.ledger.read_bytes() == backup.read_bytes()
        assert "events missing" in said and "a backup" in said
        if journal:
            (kept,) = sbl.folder.glob("ledger.sbl.journal-*")
            assert kept.name in said and kept.read_bytes() == journal
            kept.rename(journal_of(replaced))
        other = replaced
    else:
        other = Tool(sbl.folder / "other.sbl")
        (shutil.copy if act == "copy" else shutil.move)(sbl.ledger, other.ledger)
        if journal:
            said = add_item(other, 99, status=2).stderr
            assert "events missing" in said and str(journal_of(sbl)) in said
            shutil.copy(journal_of(sbl), journal_of(other))
    found = other("checkpoint")
    assert "missing" not in found.stderr
    assert size_alone(other) == int(found.stdout.split("\n")[1]) >= acknowledged
    assert other.json("verify")["ok"]


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_import_is_all_or_nothing_and_damages_no_copy_or_backup(sbl, seed):
    backup = with_backup(sbl)
    shutil.rmtree(sbl.folder / "ledger.sbl.locks")
    acknowledged = stop_an_import(sbl, signal.SIGKILL, Random(seed).uniform(0, 0.1 * (seed + 1)))
    alone, with_journal = (Tool(Path(shutil.copy(sbl.ledger, sbl.folder / name))) for name in ("alone.sbl", "both.sbl"))
    if journal_of(sbl).exists():
        shutil.copy(journal_of(sbl), journal_of(with_journal))
    assert with_journal.json("verify")["size"] >= acknowledged
    assert len(with_journal.events("response")) in (0, 39 * 3)
    # A kill while the journal is folded in leaves a file that needs it, and says so.
    found = alone("verify", status=None)
    assert (found.exit_code == 0 and size_alone(alone) >= acknowledged) or "NOT VERIFIED" in found.stdout
    shutil.copy(backup, sbl.ledger)
    assert "events missing" in sbl("checkpoint").stderr
    assert sbl.ledger.read_bytes() == backup.read_bytes()


def test_a_run_whose_terminal_closes_leaves_one_file(sbl, server):
    with_backup(sbl)
    is_asking = Event()

    def reply(seen):
        if len(server.seen) > 3:
            is_asking.set()
        time.sleep(0.05)
        return chat("Yes.")

    server.reply = reply
    master, terminal = pty.openpty()
    command = [sys.executable, "-m", "sbl_ledger", "--ledger", sbl.ledger, *run(server, "--concurrency", "1")]
    with subprocess.Popen(command, preexec_fn=lambda: os.login_tty(terminal), pass_fds=[terminal]) as process:
        os.close(terminal)
        assert is_asking.wait(60)
        os.close(master)
        assert process.wait(60) == 3
    assert not journal_of(sbl).exists()
    assert len(sbl.events("response")) == len(server.seen) < 100


@pytest.fixture
def killed(sbl, server):
    """The backup of a ledger whose run was killed."""
    backup = with_backup(sbl)
    stop_a_run(sbl, server, signal.SIGKILL, 6)
    return backup


def test_a_leftover_journal_is_judged_by_its_content(sbl, killed, tmp_path, monkeypatch):
    """As it is where the last release left it, or where a folder was copied."""
    journal, own = journal_of(sbl).read_bytes(), sbl.ledger.read_bytes()
    sbl("checkpoint")
    whole = sbl.ledger.read_bytes()
    add_item(sbl, 99)
    newer, size = sbl.ledger.read_bytes(), sbl.size - 2

    def beside_the_journal(name, content):
        copy = Tool(sbl.write(f"{name}/ledger.sbl", content))
        journal_of(copy).write_bytes(journal)
        return copy

    torn = whole[:8192] + own[8192:]  # folding had begun with the first page
    for name, content in {"own": own, "torn": torn, "folded": whole}.items():
        copy = beside_the_journal(name, content)
        assert "belongs to another" not in copy("checkpoint").stderr
        assert size_alone(copy) == size
    for name, content in {"older": killed.read_bytes(), "newer": newer}.items():
        copy = beside_the_journal(name, content)
        assert "belongs to another" in copy("checkpoint").stderr
        assert copy.ledger.read_bytes() == content
    cut = beside_the_journal("cut", own[:16384])
    assert "Neither was changed" in cut("checkpoint", status=1).stderr
    assert (cut.ledger.read_bytes(), journal_of(cut).read_bytes()) == (own[:16384], journal)
    moved = beside_the_journal("moved", own)
    moved.ledger.unlink()
    for command in ("status", "init"):
        assert "may hold the latest events" in moved(command, status=2).stderr

    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # permissions do not bind root
    reader = beside_the_journal("read-only", own)
    assert "a folder that you can write to" in reader("checkpoint", status=2).stderr
    Path(f"{reader.ledger}-shm").touch()
    assert reader("checkpoint").stdout.split("\n")[1] == str(size)
    reader.ledger.write_bytes(killed.read_bytes())
    assert "belongs to another" in reader("checkpoint", status=2).stderr
    assert (reader.ledger.read_bytes(), journal_of(reader).read_bytes()) == (killed.read_bytes(), journal)


def test_an_open_ledger_is_one_file_between_calls_and_harms_no_backup(sbl, server, monkeypatch):
    monkeypatch.setattr("sbl_ledger.ledger.connections._IDLE_SECONDS", 600)
    backup = with_backup(sbl)
    with Ledger(sbl.ledger) as ledger:
        ledger.import_items(sbl.write("more_en.jsonl", [item(99)]))
        assert journal_of(sbl).stat().st_size == 0
        stop_a_run(sbl, server, signal.SIGKILL, 6)
        subprocess.run(["cp", backup, sbl.ledger], check=True)
    assert sbl.ledger.read_bytes() == backup.read_bytes()
    assert "belongs to another" in sbl("checkpoint").stderr


def test_an_open_ledger_records_nothing_into_a_backup_that_was_put_over_it(sbl):
    backup = with_backup(sbl)
    with Ledger(sbl.ledger) as ledger:
        ledger.import_items(sbl.write("more_en.jsonl", [item(98)]))
        shutil.copy(backup, sbl.ledger)
        with pytest.raises(IntegrityFailure, match="no longer starts with"):
            ledger.import_items(sbl.write("more_en.jsonl", [item(99)]))
    assert sbl.ledger.read_bytes() == backup.read_bytes()
    with Ledger(sbl.ledger) as ledger, pytest.raises(BadInput, match="would fork"):
        ledger.import_items(sbl.folder / "more_en.jsonl")


def test_the_file_is_whole_beside_an_idle_viewer_and_a_backup_can_be_put_over_it(sbl):
    backup = with_backup(sbl)
    with sbl.start("serve", "--port", 0) as viewer:
        try:
            url = viewer.stdout.readline().split()[-1]
            assert httpx.get(url, timeout=60).status_code == 200
            add_item(sbl, 99)
            assert size_alone(sbl) == sbl.size
            shutil.copy(backup, sbl.ledger)
            assert httpx.get(url, timeout=60).headers["X-Verification"] == "failed"
        finally:
            viewer.send_signal(signal.SIGHUP)
    assert (sbl.ledger.read_bytes(), journal_of(sbl).exists()) == (backup.read_bytes(), False)


@pytest.fixture(params=["sqlite", "postgres"])
def places(request, tmp_path):
    """Two places for a ledger."""
    if request.param == "sqlite":
        return [Tool(tmp_path / name) for name in ("ledger.sbl", "backup.sbl")]
    return [Tool(request.getfixturevalue("postgres").database(), folder=tmp_path) for _ in range(2)]


def test_a_key_signs_no_fork_until_a_restore_is_recorded(places, monkeypatch):
    sbl, backup = places
    score(with_items(sbl, item(0)), "m", [1])
    (recorded,) = sbl.json("table", "asr")
    sbl("copy", backup.ledger)
    add_item(sbl, 1)
    assert "no restore to record" in sbl.refuses("restore", "--reason", "r")

    said = backup.refuses("import", "items", sbl.write("en.jsonl", [item(2)]))
    assert f"has {backup.size} events, but your key has signed {sbl.size}: at least 2 events missing" in said
    assert "sbl-ledger restore" in said and "signed in" in said
    size = backup.size
    assert {row["cell"] for row in backup.json("table", "scores")} == {None}
    assert "2 events missing" in backup("verify").stderr
    assert backup.size == size

    backup("restore", "--reason", "the disk failed")
    assert backup.json("table", "asr") == [recorded]
    assert f"history of {sbl.size} events" in backup("log", "--type", "ledger.restored").stdout
    add_item(backup, 2)
    assert "missing" in sbl.refuses("key", "--rotate")
    for id_ in (3, 4):  # by a holder who knows nothing of that
        with monkeypatch.context() as patch:
            keys = shutil.copytree(
                os.environ["SBL_KEYS"], sbl.folder / str(id_), ignore=shutil.ignore_patterns("*.checkpoint")
            )
            patch.setenv("SBL_KEYS", str(keys))
            add_item(sbl, id_)
    assert "it is a fork" in sbl.refuses("key", "--rotate")

    bundle = export(backup)
    assert f"event {size}: the ledger was restored from a backup" in bundle("verify").stdout
    command = [sys.executable, ROOT / "tools" / "verify_bundle.py", bundle.ledger, sbl("key").stdout.strip()]
    assert f"RESTORED from a backup at event {size}" in subprocess.check_output(command, text=True)


def test_a_checkpoint_that_cannot_be_kept_or_read_is_named(sbl, monkeypatch):
    monkeypatch.setenv("SBL_KEYS", str(keys := sbl.folder / "keys"))
    with_items(sbl, item(0))
    (kept,) = keys.glob("*.checkpoint")
    assert sbl.json("verify", "--since", kept)["ok"]
    kept.write_text("something else")
    assert f"{kept}: this is not a checkpoint" in add_item(sbl, 1, status=2).stderr
    assert sbl.json("verify")["ok"]
    kept.unlink()
    kept.symlink_to(keys / "absent" / "file")  # permissions do not bind root
    assert "cannot be kept" in add_item(sbl, 1).stderr
    assert len(sbl.events("item")) == 2


def test_the_manuals_lines_back_up_and_restore(sbl, monkeypatch):
    back_up, restore, _ = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "keeping.md").read_text(), re.DOTALL)

    def shell(lines):
        command = f'sbl-ledger() {{ "{sys.executable}" -m sbl_ledger "$@"; }}\n{lines}'
        return subprocess.check_output(["bash", "-ec", command], cwd=sbl.folder, text=True)

    score(with_items(sbl, item(0)), "m", [1])
    assert "Verified, and anchored" in shell(back_up)
    score(sbl, "lost", [9])
    sbl("table", "asr")
    said = shell(restore)
    assert "Verified, and anchored" in said and "restored from a backup" in said
    assert [row["model"] for row in sbl.json("table", "asr")] == ["m"]


def test_a_network_drive_is_named_to_whoever_writes_there(sbl, monkeypatch):
    with_items(sbl, item(0))
    mounts = sbl.write("mounts", f"/dev/vda / ext4 rw 0 0\nserver:/home {sbl.folder} nfs4 rw 0 0\n")
    monkeypatch.setattr("sbl_ledger.ledger.drives._MOUNTS", mounts)
    assert "is on a network drive (nfs4)" in add_item(sbl, 1).stderr
    assert network_drive(sbl.folder.parent / "ledger.sbl") is None


def test_sqlite_takes_the_uri_of_a_unc_path(tmp_path):
    """Here a path that starts with two slashes names a local file, so SQLite can open it."""
    path = PureWindowsPath(f"/{tmp_path}/a b#1.sbl")
    assert network_drive(path) == path.drive
    with pytest.raises(sqlite3.OperationalError, match="invalid uri authority"):
        sqlite3.connect(path.as_uri(), uri=True)
    with closing(sqlite3.connect(sqlite_uri(path), uri=True)) as database:
        database.execute("CREATE TABLE t (a)")
    assert (tmp_path / "a b#1.sbl").exists()
