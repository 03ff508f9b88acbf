#!/usr/bin/env bash
# Sets everything up, scores a small model on a slice of the built-in tasks, and ranks it.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

evaluate() {
  lm_eval --model hf --model_args pretrained=HuggingFaceTB/SmolLM2-135M-Instruct,dtype=float32 \
    --apply_chat_template --batch_size 48 --output_path runs/demo --log_samples "$@"
}

sentences=ordered_commongen_builtin,ctg_lexical_builtin
if $has_parser; then sentences+=,ctg_relation_builtin; fi
evaluate --tasks "$sentences" --limit 48
# A story takes six times the tokens of a sentence, so there are fewer of them.
evaluate --tasks ctg_insen --limit 3

ctg leaderboard runs/demo
