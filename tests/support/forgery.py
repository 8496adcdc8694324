"""Ways to make broken ledgers and graphs, as someone with the file, or even the key, could."""

from contextlib import closing, contextmanager

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.sampling import select_dialogues
from sbl_ledger.domain.texts import text_name, to_bytes
from sbl_ledger.ledger import blobs
from sbl_ledger.ledger.batch import Tail
from sbl_ledger.ledger.keys import Keyring
from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.log import Log
from sbl_ledger.reporting import Reporter
from sbl_ledger.workspace import Workspace


@contextmanager
def unguarded(sbl):
    with sbl.sql() as database:
        if isinstance(sbl.ledger, str):
            database.execute("DROP FUNCTION refuse CASCADE")
        else:
            for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
                database.execute(f"DROP TRIGGER {name}")
        yield database


def body_of(sbl, index):
    with closing(open_store(str(sbl.ledger))) as store:
        return Log(store).event(index).body


def changed(body, **members):
    return body.model_copy(update=members)


def forge(sbl, *bodies, texts=(), keys=None):
    """Appends correctly signed events without asking the rules. Returns the first one's index."""
    with closing(open_store(str(sbl.ledger))) as store:
        log = Log(store)
        tail = Tail.of(log, "forger")
        for body in bodies:
            tail.add(body)
        packed = {text_name(text): blobs.pack(to_bytes(text)) for text in texts}
        store.append(tail.sealed(*keys or [Keyring().find(log.id, log.authority.everyone)]), packed)
        return log.size


def draw_as_first_released(sbl, name, size, model):
    """Records the sample that the first release drew, which passed over the dialogues that people had labelled."""
    with closing(open_store(str(sbl.ledger))) as store:
        state = Log(store).state()
        runs = [index for index, run in state.runs.items() if run.model == model]
        sample = ev.Sample(size=size, seed=0, strata=[])
        dialogues = select_dialogues(state, runs, {}, sample, version=None)
    return forge(sbl, ev.SampleDrawn(name=name, runs=runs, where={}, sample=sample, raters=1, dialogues=dialogues))


def edit_graph(sbl, *statements):
    with Workspace(sbl.ledger, sbl.graph, None, None, Reporter()) as space, space.projection.as_found() as engine:
        for statement in statements:
            engine.run(statement)
