#!/usr/bin/env bash
# Compares our answers and speed with those of lm-eval's stock `hf`, on a GPU.
# Its arguments go to benchmarks/devices.py: try --help.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

python -m benchmarks.devices "$@"
