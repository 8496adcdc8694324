"""Watching a run that another process makes."""

import time
from collections import Counter
from contextlib import closing

from sbl_ledger.domain import events as ev
from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.log import Log


def bodies(sbl, kind):
    with closing(open_store(str(sbl.ledger))) as store:
        return [event.body for event in Log(store).events(types=[kind.TYPE])]


def answers_by_turn(sbl):
    return Counter((body.item, body.turn) for body in bodies(sbl, ev.ResponseRecorded) if body.outcome == "answered")


def wait_for_requests(server, number, *processes):
    while len(server.seen) < number and any(process.poll() is None for process in processes):
        time.sleep(0.001)
