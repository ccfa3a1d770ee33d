#!/bin/sh
# Runs pi for the evaluation.
set -eu
mkdir -p "$MINIAGENTIC_HOME/.pi/agent"
cat >"$MINIAGENTIC_HOME/.pi/agent/models.json" <<END
{"providers": {"local": {"baseUrl": "$HOST/v1", "api": "openai-completions", "apiKey": "none",
  "compat": {"supportsDeveloperRole": false}, "models": [{"id": "$MODEL"}]}}}
END
exec "$(dirname "$0")/confine.sh" PI_OFFLINE=1 PI_TELEMETRY=0 PI_SKIP_VERSION_CHECK=1 \
  pi --provider local --model "$MODEL" -p "$PROMPT"
