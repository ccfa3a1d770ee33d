-- +goose Up

-- The credits that a customer spent of a month whose payment then failed.
ALTER TABLE customers ADD COLUMN advanced BIGINT NOT NULL DEFAULT 0;

-- The expiring credits that are past their time, and kept only while running requests hold them.
ALTER TABLE accounts ADD COLUMN overdue BIGINT NOT NULL DEFAULT 0;
