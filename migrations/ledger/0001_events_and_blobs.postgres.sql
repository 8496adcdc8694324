-- `events` and its type are those of eventsourcing's aggregate recorder. Its application recorder locks the table,
-- which a role that can only append may not do.
CREATE SCHEMA sbl;
CREATE TABLE sbl.migrations (number integer PRIMARY KEY);
CREATE TYPE sbl.stored_event_text AS (originator_id text, originator_version bigint, topic text, state bytea);

CREATE TABLE sbl.events (
    originator_id text NOT NULL,
    originator_version bigint NOT NULL,
    topic text,
    state bytea,
    PRIMARY KEY (originator_id, originator_version)
);
CREATE INDEX events_by_subject ON sbl.events (topic);

CREATE TABLE sbl.blobs (name bytea PRIMARY KEY, codec text NOT NULL, data bytea NOT NULL);
ALTER TABLE sbl.blobs ALTER data SET STORAGE EXTERNAL;  -- it is compressed already

-- These stop accidents, also the owner's. Signatures catch the rest.
CREATE FUNCTION sbl.refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE EXCEPTION 'the ledger is append-only'; END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON sbl.events EXECUTE FUNCTION sbl.refuse();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON sbl.blobs EXECUTE FUNCTION sbl.refuse();
