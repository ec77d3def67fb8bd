-- Times are seconds since 1970, in UTC.

CREATE TABLE users (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    role TEXT NOT NULL CHECK (role IN ('viewer', 'runner', 'editor', 'admin')),
    password_hash TEXT,  -- null until they have chosen one
    created REAL NOT NULL,
    last_seen REAL
);

-- Whatever proves who someone is, besides a password. Only a hash of the secret is kept.
CREATE TABLE keys (
    id TEXT PRIMARY KEY,
    secret_hash TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL CHECK (kind IN ('session', 'token', 'link')),
    user TEXT NOT NULL COLLATE NOCASE REFERENCES users (name) ON DELETE CASCADE,
    label TEXT NOT NULL,
    role TEXT,  -- the most that it may do; null for all that its user may
    created REAL NOT NULL,
    expires REAL,
    last_used REAL
);
CREATE INDEX keys_of_user ON keys (user);

CREATE TABLE switches (
    name TEXT PRIMARY KEY,
    is_on INTEGER NOT NULL
);

CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
