"""The scripts of the built-in skills. Each lists its commands in ACTIONS."""
