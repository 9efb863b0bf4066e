-- A released migration is never edited: every history file holds its checksum.

-- "hcnt". It tells a history from any other SQLite file, from the header alone.
PRAGMA application_id = 1751346804;
-- Each migration sets this to its own number.
PRAGMA user_version = 1;

-- What was asked, and of which database. The runs of one request make a trend.
CREATE TABLE requests (
    id          INTEGER PRIMARY KEY,
    engine      TEXT NOT NULL,
    database    TEXT NOT NULL,
    relation    TEXT NOT NULL,
    summary     TEXT NOT NULL,  -- the constraints in a line, for listings
    constraints TEXT NOT NULL,  -- JSON: each one's type and SQL or words, sorted
    UNIQUE (engine, database, relation, constraints)
) STRICT;

-- What a listing shows. The rows are small, so that a filter can read them all quickly.
CREATE TABLE runs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, as scripts keep it
    request_id INTEGER NOT NULL REFERENCES requests (id) ON DELETE CASCADE,
    unix_ms    INTEGER NOT NULL,  -- when the run began
    label      TEXT,
    outcome    TEXT,              -- the worst of its expectations
    level      TEXT,              -- the gravest of its findings
    fidelity   REAL,
    pool       TEXT NOT NULL,     -- JSON: a figure
    joint      TEXT               -- JSON: a figure
) STRICT;

CREATE INDEX runs_by_request ON runs (request_id);

CREATE TABLE reports (
    run_id INTEGER PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    report TEXT NOT NULL  -- JSON, as `measure --json` prints it
) STRICT;
