-- +goose Up

-- An empty password matches nothing.
CREATE TABLE users (
    account  TEXT PRIMARY KEY REFERENCES accounts,
    password TEXT NOT NULL,
    disabled BIGINT NOT NULL DEFAULT 0
);

-- Sessions, terminals, API keys and reset links. One with no expiry lasts until it is revoked.
CREATE TABLE tokens (
    hash    TEXT PRIMARY KEY,
    account TEXT NOT NULL REFERENCES users,
    kind    TEXT NOT NULL,
    id      TEXT NOT NULL,
    name    TEXT NOT NULL,
    ending  TEXT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT
);
CREATE INDEX tokens_account ON tokens (account, kind);

CREATE TABLE invitations (
    hash    TEXT PRIMARY KEY,
    email   TEXT NOT NULL UNIQUE,
    plan    TEXT NOT NULL,
    expires BIGINT NOT NULL
);

-- Terminals that wait to be approved.
CREATE TABLE devices (
    hash    TEXT PRIMARY KEY,
    code    TEXT NOT NULL UNIQUE,
    name    TEXT NOT NULL,
    address TEXT NOT NULL,
    state   TEXT NOT NULL,
    account TEXT NOT NULL DEFAULT '',
    polled  BIGINT NOT NULL DEFAULT 0,
    expires BIGINT NOT NULL
);

-- The counters of the rate limits.
CREATE TABLE attempts (
    hash    TEXT PRIMARY KEY,
    made    BIGINT NOT NULL,
    expires BIGINT NOT NULL
);

-- What Stripe last said of an account. Version counts the row's changes.
CREATE TABLE customers (
    account      TEXT PRIMARY KEY REFERENCES accounts,
    customer     TEXT NOT NULL UNIQUE,
    checkout     TEXT NOT NULL DEFAULT '',
    subscription TEXT NOT NULL DEFAULT '',
    plan         TEXT NOT NULL DEFAULT '',
    state        TEXT NOT NULL DEFAULT '',
    period_end   BIGINT NOT NULL DEFAULT 0,
    checked      BIGINT NOT NULL DEFAULT 0,
    version      BIGINT NOT NULL DEFAULT 0
);
