#!/usr/bin/env bash
# Sets everything up, scores a model on ctg_checkpoint, and shows it beside the reference rows.
# The argument is a model's name or folder. The default takes about seven minutes on one CPU core.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

model="${1:-HuggingFaceTB/SmolLM2-135M-Instruct}"
ctg run "$model" --tasks ctg_checkpoint --batch-size 32 -o runs/demo > /dev/null
ctg leaderboard runs/demo --reference
