-- Version 1. A body is the JSON of a message in proto/, by field name.

CREATE TABLE receipts (
    -- Each save gives a row a new, higher number, so a reader can ask for what has changed.
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    is_open INTEGER NOT NULL,
    -- The process that last saved it.
    sender TEXT NOT NULL,
    -- It came from a file of version 0.1, which is kept in step with it.
    has_file INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX receipts_by_age ON receipts (created_at);
CREATE INDEX open_receipts ON receipts (is_open) WHERE is_open;

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    noticed_at INTEGER NOT NULL,
    home TEXT NOT NULL,
    task TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX events_by_age ON events (noticed_at);

-- What has begun and not ended. A row with an empty key says that the home's whole list has been seen.
CREATE TABLE matters (home TEXT, key TEXT, PRIMARY KEY (home, key)) WITHOUT ROWID;

-- The matters of which each channel has been told.
CREATE TABLE notices (home TEXT, key TEXT, channel TEXT, PRIMARY KEY (home, key, channel)) WITHOUT ROWID;

-- The question that was last printed or drawn for each call.
CREATE TABLE shown (home TEXT, task TEXT, question TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (home, task)) WITHOUT ROWID;

CREATE TABLE dismissed (key TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;

-- What has been done once, such as taking in a file as it then was.
CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
