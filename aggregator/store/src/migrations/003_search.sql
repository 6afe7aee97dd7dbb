-- What has been fetched from a home, for when it is offline: a report, or a call's decision card.
CREATE TABLE copies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    home TEXT NOT NULL,
    task TEXT NOT NULL,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    -- It is fetched again when the board shows another.
    stamp TEXT NOT NULL,
    at INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (home, task, kind)
);

-- The words of each row of those tables, under its rowid. They are folded before they come here.
CREATE VIRTUAL TABLE events_words USING fts5(home, words, content='', contentless_delete=1, tokenize=ascii);
CREATE VIRTUAL TABLE receipts_words USING fts5(home, words, content='', contentless_delete=1, tokenize=ascii);
CREATE VIRTUAL TABLE copies_words USING fts5(home, words, content='', contentless_delete=1, tokenize=ascii);

CREATE TRIGGER event_goes AFTER DELETE ON events BEGIN DELETE FROM events_words WHERE rowid = old.rowid; END;
CREATE TRIGGER receipt_goes AFTER DELETE ON receipts BEGIN DELETE FROM receipts_words WHERE rowid = old.rowid; END;
CREATE TRIGGER copy_goes AFTER DELETE ON copies BEGIN DELETE FROM copies_words WHERE rowid = old.rowid; END;
