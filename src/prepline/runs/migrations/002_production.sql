-- Times are seconds since 1970, in UTC. A flow is named by its path in the project.

-- Rows are only ever added. A flow's highest number is the live one, unless it is withdrawn.
CREATE TABLE versions (
    flow TEXT NOT NULL,
    number INTEGER NOT NULL,
    name TEXT NOT NULL,
    snapshot TEXT NOT NULL,
    note TEXT NOT NULL,
    restores INTEGER,
    published_by TEXT NOT NULL,
    published_at REAL NOT NULL,
    is_withdrawn INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (flow, number)
);

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    flow TEXT NOT NULL,
    settings TEXT NOT NULL,
    changed_by TEXT NOT NULL,
    next_at REAL  -- null while it is paused
);

-- The queue and the history in one.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    flow TEXT NOT NULL,
    version INTEGER,  -- null for a draft
    origin TEXT NOT NULL,
    started_by TEXT NOT NULL,
    schedule INTEGER,
    attempt INTEGER NOT NULL DEFAULT 1,
    request_key TEXT,
    state TEXT NOT NULL,
    queued_at REAL NOT NULL,
    not_before REAL NOT NULL,
    started_at REAL,
    ended_at REAL,
    activity TEXT,
    node TEXT,
    progress REAL NOT NULL DEFAULT 0,
    stop_as TEXT,  -- the state to end in, once it has been asked to stop
    stop_reason TEXT,
    began_commit INTEGER NOT NULL DEFAULT 0,
    alert TEXT,  -- 'due', and then what became of the webhook
    instructions TEXT NOT NULL,
    outcome TEXT,
    draft TEXT,  -- kept until the run ends
    UNIQUE (started_by, request_key)
);
CREATE INDEX runs_of_flow ON runs (flow, id);
CREATE INDEX runs_of_user ON runs (started_by, flow, id);
CREATE INDEX runs_of_schedule ON runs (schedule, id);
CREATE INDEX runs_in_state ON runs (state, id);
CREATE INDEX runs_to_alert ON runs (id) WHERE alert = 'due';

CREATE TABLE uploads (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL COLLATE NOCASE,
    name TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    created REAL NOT NULL
);
