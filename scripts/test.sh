#!/usr/bin/env bash
# Sets everything up, then runs the tests. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
# Fetches what the tests need, but for data that lies beside the checkout. If something cannot be
# had, pytest says at its end which tests it left out.
if [ -z "${CTG_DATA_DIR:-}" ] && [ -d ../shared/data/upstream ]; then
  ctg setup --no-data || true
else
  ctg setup || true
fi

OMP_NUM_THREADS=1 python -m pytest --numprocesses 2 --dist worksteal "$@"
