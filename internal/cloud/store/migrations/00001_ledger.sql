-- +goose Up

-- An account's row sums up its entries and reservations, and is locked to change either.
CREATE TABLE accounts (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    plan       TEXT NOT NULL,
    plan_since BIGINT NOT NULL,
    period_end BIGINT NOT NULL,
    balance    BIGINT NOT NULL DEFAULT 0,
    expiring   BIGINT NOT NULL DEFAULT 0,
    held       BIGINT NOT NULL DEFAULT 0,
    running    BIGINT NOT NULL DEFAULT 0,
    entries    BIGINT NOT NULL DEFAULT 0,
    CHECK (held BETWEEN 0 AND balance AND expiring BETWEEN 0 AND balance AND running >= 0)
);

-- Entries are only ever added.
CREATE TABLE entries (
    account     TEXT NOT NULL REFERENCES accounts,
    number      BIGINT NOT NULL,
    at          BIGINT NOT NULL,
    kind        TEXT NOT NULL,
    credits     BIGINT NOT NULL,
    subject     TEXT NOT NULL,
    reference   TEXT,
    input       BIGINT NOT NULL,
    cache_read  BIGINT NOT NULL,
    cache_write BIGINT NOT NULL,
    output      BIGINT NOT NULL,
    PRIMARY KEY (account, number)
);
CREATE UNIQUE INDEX entries_reference ON entries (account, reference) WHERE reference IS NOT NULL;

CREATE TABLE reservations (
    id      TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    credits BIGINT NOT NULL,
    expires BIGINT NOT NULL
);

-- The debits of each day, so that no report has to read the entries.
CREATE TABLE daily_usage (
    account     TEXT NOT NULL REFERENCES accounts,
    day         BIGINT NOT NULL,
    model       TEXT NOT NULL,
    requests    BIGINT NOT NULL,
    credits     BIGINT NOT NULL,
    input       BIGINT NOT NULL,
    cache_read  BIGINT NOT NULL,
    cache_write BIGINT NOT NULL,
    output      BIGINT NOT NULL,
    PRIMARY KEY (account, day, model)
);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
