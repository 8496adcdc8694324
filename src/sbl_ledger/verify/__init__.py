"""What "verified" means.

A ledger is a list of events. An event has a header and a body; the header holds the hash of the body, and the body
holds the hash of each text (a blob) that it names. The headers are the leaves of a Merkle tree, and a checkpoint is
a signed note of that tree's size and root. A bundle is a ledger, or some of its runs, as one file.

What the events record: an *item* is a test dialogue, and a *run* is one model's responses to some items. A *label*
scores a response, in one of three rounds: R1 is a judge model's, R2 a person's, and final an adjudicator's. A *metric*
is a table of such scores, as it was computed. A header also has a *scope*, which says whether its event belongs to one
run or is shared (docs/format.md).

What the auditor may bring (`Anchors` in anchoring.py): the owner's public key; a *kept* checkpoint, from an earlier
visit; the keys of *witnesses*, who cosigned the ledger or countersigned that checkpoint; the certificates of timestamp
authorities; people's *attestations* on a bundle, with their keys; and the keys of raters and reviewers.

A ledger is verified when every step below has run and found no problem. Each step is the module of its name, and
names the events at fault. run.py takes them in order, but for the end of step 0 and of step 1, which wait for later
steps.

Is anything left out?

    0. bundle      For a bundle only. Its files are the signed ones, it has every event of the runs that it says it
                   holds, and its CSV files are the recorded tables over all of them.

Are these the bytes that were signed?

    1. signatures  Each checkpoint is signed by a key that the ledger had authorised by then, the last one covers
                   every event, and the auditor's key is among the signers.
    2. tree        The headers are numbered without a gap, and hash to the root of every checkpoint, the one that the
                   auditor kept among them.
    3. bodies      Each body matches the hash in its header, and the schema of its type.
    4. blobs       Each text that an event names is present and matches its hash, or its erasure is recorded.

Is what was signed right?

    5. rules       Replayed in order, no event breaks a rule. Each R1 label follows again from the judge's raw reply.
    6. graph       The graph, from which tables are computed, holds what the events imply and nothing else.
    7. checks      Cypher queries find no orphan, no duplicate and no skipped review. Work that is not done is noted.
    8. metrics     Each recorded table, and each audit of claims, comes out the same again.

Who stands behind it?

    9. sign-off    Only if the auditor gives attestations. Each is signed by a person whose key the auditor has, and is
                   over this bundle, its results and its warnings.

Verified is not fair. Once every step has passed, the headline results are computed, and with them the *disclosures*:
whatever the owner chose that could have moved them (disclosures/). A strict verification fails on a warning among
those, unless the auditor accepts it.

The verdict is *anchored* if the auditor gave a public key. Without one it says only that the file agrees with
itself, and whoever holds the file could have made another.

A missing engine, a server out of reach, a full disk or a lack of memory is an *obstacle*. It says nothing of the
ledger, so the verdict is then "could not check", with the steps that did pass. A problem found before it stands.

What it does not show (docs/threats.md has more):

- That a response came from the model named. The key's holder says so.
- That a label came from the person named, unless they signed it, and the auditor has their key from them.
- That a judge or a rater was right. It shows what they said, and that the tables follow from that.
- That this release's queries are right. Step 8 runs the code that made the tables. Read cypher/tables/, or have
  `trace` count a cell again without them.
- That nothing was tried outside this ledger, or in another one.
- That this is the newest or the only history under its key. A checkpoint that the auditor kept, or that a witness
  signed, shows that the events up to it are unchanged.
- When an event happened. A timestamp, checked under the auditor's certificate, shows by when it existed.
- Anything that needs a text that is erased or withheld, or a run that a bundle leaves out. The steps count what
  they could not check in their notes, and a note does not fail a step.
- That the work is complete, or has no warning, unless the auditor requires it.
- In an incremental verification, that what lies before the kept checkpoint is still sound. Each step then reads
  only the events from `start`, which is the size of that checkpoint, and the report says so.

Beside the steps: stored.py runs steps 1 to 4 in one pass, witnesses.py is the end of step 1, report.py holds what was
found, and reading/ shares the reading among processes.
"""
