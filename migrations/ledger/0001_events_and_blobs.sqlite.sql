-- The columns of `events` are those of eventsourcing's application recorder.
PRAGMA application_id = 0x53424C31;

CREATE TABLE events (
    originator_id TEXT,
    originator_version INTEGER,
    topic TEXT,
    state BLOB,
    PRIMARY KEY (originator_id, originator_version)
);
CREATE INDEX events_by_subject ON events (topic);

CREATE TABLE blobs (
    name BLOB PRIMARY KEY NOT NULL,
    codec TEXT NOT NULL,
    data BLOB NOT NULL
);

-- These stop accidents. Signatures catch the rest.
CREATE TRIGGER events_are_never_updated BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER blobs_are_never_updated BEFORE UPDATE ON blobs
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER blobs_are_never_deleted BEFORE DELETE ON blobs
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
