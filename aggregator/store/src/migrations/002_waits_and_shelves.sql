-- A receipt's body is now a ReceiptRow, and an event's an EventRow.
ALTER TABLE receipts DROP COLUMN has_file;
ALTER TABLE receipts ADD COLUMN home TEXT NOT NULL DEFAULT '';
ALTER TABLE receipts ADD COLUMN task TEXT NOT NULL DEFAULT '';
-- When its home took it, or 0.
ALTER TABLE receipts ADD COLUMN recorded_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE receipts ADD COLUMN needs_a_courier INTEGER NOT NULL DEFAULT 0;
CREATE INDEX receipts_by_change ON receipts (updated_at);
CREATE INDEX receipts_by_record ON receipts (recorded_at);
CREATE INDEX receipts_by_task ON receipts (home, task, recorded_at);
CREATE INDEX receipts_for_a_courier ON receipts (needs_a_courier) WHERE needs_a_courier;
CREATE INDEX events_by_task ON events (home, task, noticed_at);

-- The orders that changed a receipt and have none of their own, so that each acts once.
CREATE TABLE orders (id TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;

-- Until then some process is telling the channel. NULL once it has been told.
ALTER TABLE notices ADD COLUMN claimed_until INTEGER;

-- Small things that a front end keeps, each as JSON.
CREATE TABLE shelves (shelf TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (shelf, key)) WITHOUT ROWID;
