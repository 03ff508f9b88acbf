#!/usr/bin/env bash
# Sets everything up, then runs the tests. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
ctg setup --no-data || true

OMP_NUM_THREADS=1 python -m pytest --numprocesses 2 --dist worksteal "$@"
