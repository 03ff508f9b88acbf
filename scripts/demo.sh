#!/usr/bin/env bash
# Sets everything up, scores a small model on a slice of the built-in tasks, and ranks it.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

# Sentences only: on a CPU, a batch of stories takes as long as all of these.
tasks=ordered_commongen_builtin,ctg_lexical_builtin
if $has_parser; then tasks+=,ctg_relation_builtin; fi

lm_eval --tasks "$tasks" --limit 48 \
  --model hf --model_args pretrained=HuggingFaceTB/SmolLM2-135M-Instruct,dtype=float32 \
  --apply_chat_template --batch_size 24 --output_path runs/demo --log_samples

ctg leaderboard runs/demo
