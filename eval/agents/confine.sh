#!/bin/sh
# Runs an agent that has no sandbox of its own. Bubblewrap keeps its writes in the workspace and in
# $MINIAGENTIC_HOME, the attempt's scratch folder. Arguments are as for env: variables, then a command.
set -eu
home=$MINIAGENTIC_HOME
mkdir -p "$home/go-build"
# Go's build cache is warm, as in our own sandbox, and changes to it are thrown away.
cache=$(go env GOCACHE 2>/dev/null) && [ -d "$cache" ] || cache=$home/go-build
exec bwrap --ro-bind / / --dev /dev --proc /proc --bind "$PWD" "$PWD" --bind "$home" "$home" \
  --overlay-src "$cache" --tmp-overlay "$cache" --unshare-pid --die-with-parent \
  env -i PATH="$PATH" LANG=C.UTF-8 HOME="$home" TMPDIR="$home" GOCACHE="$cache" GOPROXY=off \
  PROMPT="$PROMPT" MODEL="$MODEL" HOST="$HOST" CHECK="$CHECK" FILE="$FILE" "$@"
