"""What the studies say of a sample for people."""

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.state import State
from sbl_ledger.domain.studies import Study, all_studies


def study_that_fixed(state: State, drawn: ev.SampleDrawn) -> Study | None:
    """One that called for this very sample before any of its runs began."""
    for study in all_studies(state):
        since = study.index
        for at, version in reversed(list(study.versions.items())):
            if (version.people, version.run_keys) != (study.plan.people, study.plan.run_keys):
                break
            since = at
        if study.calls_for(state, drawn) and since < min(drawn.runs):
            return study
    return None


def studies_with_a_sample(state: State, run: int) -> list[Study]:
    """Those that plan the run, and fix a sample for people."""
    return [study for study in all_studies(state) if study.plan.people and state.runs[run].key in study.plan.run_keys]
