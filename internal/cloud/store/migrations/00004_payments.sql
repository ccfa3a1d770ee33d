-- +goose Up

-- What paid for the account's period, if it was bought. Such a period is renewed only by another payment.
ALTER TABLE accounts ADD COLUMN payment TEXT NOT NULL DEFAULT '';

ALTER TABLE customers DROP COLUMN advanced;
