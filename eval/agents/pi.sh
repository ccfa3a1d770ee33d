#!/bin/sh
# Runs pi for the evaluation. pi has no sandbox, so bubblewrap keeps its writes in the task's folder.
set -eu
home=$(dirname "$PWD")/pi-home
mkdir -p "$home/.pi/agent"
cat >"$home/.pi/agent/models.json" <<END
{"providers": {"local": {"baseUrl": "$HOST/v1", "api": "openai-completions", "apiKey": "none",
  "compat": {"supportsDeveloperRole": false}, "models": [{"id": "$MODEL"}]}}}
END
exec bwrap --ro-bind / / --dev /dev --proc /proc --bind "$PWD" "$PWD" --bind "$home" "$home" --unshare-pid --die-with-parent \
  env -i PATH="$PATH" HOME="$home" TMPDIR="$home" PI_OFFLINE=1 PI_TELEMETRY=0 PI_SKIP_VERSION_CHECK=1 \
  pi --provider local --model "$MODEL" -p "$PROMPT"
