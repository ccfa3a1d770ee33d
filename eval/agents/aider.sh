#!/bin/sh
# Runs Aider for the evaluation. It is told the source file, the test file and the test command.
set -eu
home=$MINIAGENTIC_HOME
mkdir -p "$home"
# Without the model's metadata, Aider would look for it on the internet.
cat >"$home/metadata.json" <<END
{"ollama_chat/$MODEL": {"max_tokens": 8192, "max_input_tokens": 8192, "max_output_tokens": 8192,
  "input_cost_per_token": 0, "output_cost_per_token": 0, "litellm_provider": "ollama_chat", "mode": "chat"}}
END
cat >"$home/settings.yml" <<END
- name: "ollama_chat/$MODEL"
  extra_params: {num_ctx: 8192, repeat_penalty: 1}
END
exec "$(dirname "$0")/confine.sh" OLLAMA_API_BASE="$HOST" LITELLM_LOCAL_MODEL_COST_MAP=True \
  aider --model "ollama_chat/$MODEL" --model-metadata-file "$home/metadata.json" --model-settings-file "$home/settings.yml" \
  --edit-format whole --yes-always --no-git --no-pretty --no-show-model-warnings \
  --no-check-update --no-show-release-notes --no-analytics --no-detect-urls \
  --chat-history-file "$home/chat.md" --input-history-file "$home/input" \
  ${CHECK:+--test-cmd "$CHECK" --auto-test} ${TEST:+--read "$TEST"} --message "$PROMPT" ${FILE:+"$FILE"}
