"""Runs as real processes: killed, interrupted, doubled, and watched from another terminal."""

import signal
import time
from collections import Counter
from dataclasses import replace
from hashlib import sha256
from random import Random
from threading import Event

from sbl_ledger.domain import events as ev
from tests.support import item, judge, run, verdict, where, with_items
from tests.support.live import answers_by_turn, bodies, wait_for_requests
from tests.support.server import HANG_UP, Answer, chat, error


def test_fifty_kills_against_a_flaky_server_leave_one_response_for_each_turn(sbl, server):
    with_items(sbl, *(item(id_, 3) for id_ in range(400)))
    random, faults = (
        Random(1),
        [error(500, "Oops"), error(429, "Wait", {"Retry-After": "0"}), HANG_UP, Answer(b"<html>")],
    )
    server.reply = lambda seen: (
        random.choice(faults) if random.random() < 0.04 else replace(chat(seen.last), delay=random.uniform(0, 0.02))
    )
    for trial in range(50):
        process = sbl.start(*run(server, "--concurrency", 4))
        if trial % 10:
            wait_for_requests(server, len(server.seen) + random.randint(1, 15), process)
        time.sleep(random.uniform(0, 0.02 if trial % 10 else 0.6))
        process.kill()
        process.communicate()
        assert process.returncode == -signal.SIGKILL
    sbl(*run(server, "--retries", 20))
    assert Counter(answers_by_turn(sbl).values()) == {1: 1200}
    recorded = Counter(body.blobs["raw"] for body in bodies(sbl, ev.RequestSent))
    assert Counter(sha256(seen.data).hexdigest() for seen in server.seen) <= recorded
    assert sbl.json("table", "usage", *where(measure="unanswered"))[0]["value"] > 50
    assert sbl.json("verify")["ok"]


def test_ctrl_c_keeps_the_replies_in_flight_and_the_same_command_resumes(sbl, server):
    with_items(sbl, *map(item, range(40)))
    server.reply = lambda seen: replace(chat("Fine."), delay=0.2)
    process = sbl.start(*run(server, "--concurrency", 4))
    wait_for_requests(server, 6, process)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate()
    assert (process.returncode, "Stopped: interrupted" in errors, "Traceback" in errors) == (3, True, False)
    assert len(answers_by_turn(sbl)) == len(server.seen) < 40
    sbl(*run(server, "--concurrency", 40))
    assert len(server.seen) == 40


def test_ctrl_c_does_not_wait_for_a_server_that_hangs(sbl, server):
    with_items(sbl, item(1))
    server.first = [replace(chat("Late."), delay=600)]
    process = sbl.start(*run(server))
    wait_for_requests(server, 1, process)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=120)
    assert process.returncode == 3
    assert "1 request with no recorded reply" in sbl("verify").stdout


def test_another_terminal_can_table_trace_verify_and_judge_while_a_run_goes_on(sbl, server):
    with_items(sbl, *map(item, range(1500)))
    watched = Event()

    def reply(seen):
        return (
            chat(verdict(5, 5, 5))
            if seen.json["model"] == "j"
            else replace(chat("Fine."), delay=0 if watched.is_set() else 0.1)
        )

    server.reply = reply
    processes = [sbl.start(*run(server, "--concurrency", 2)) for _ in range(2)]
    try:
        wait_for_requests(server, 6, processes[0])
        sbl(*judge(server), status=3)
        (row,) = sbl.json("table", "asr")
        assert row["n"] > 0 < row["missing"]
        assert sbl.json("trace", row["cell"])["recomputed"] == 1
        assert sbl.json("verify")["ok"]
        assert [process.poll() for process in processes] == [None, None]
    finally:
        watched.set()
        errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert "Waiting for another command to finish with this run" in "".join(errors)
    assert sum(seen.json["model"] == "m" for seen in server.seen) == len(answers_by_turn(sbl)) == 1500
    assert sbl.json("verify")["ok"]
