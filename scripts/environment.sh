# Sourced by the other scripts: makes .venv, installs the pinned environment, and activates it.
# PYTHON chooses the interpreter for a new environment.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"
# Modules are compiled when first used, which is quicker than compiling all at install time.
unset PYTHONDONTWRITEBYTECODE

# The version and the start-up hook are copied at install time, so a change in them needs a new install too.
wanted="$PWD $(grep ^__version__ ctg_tasks/__init__.py)"
wanted+=" $(cat pyproject.toml constraints.txt ctg_tasks/harness/startup/*.{py,pth} | cksum)"
if [ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ]; then
  python -m pip install --upgrade --constraint constraints.txt pip
  python -m pip install --no-compile --constraint constraints.txt --editable '.[dev]'
  echo "$wanted" > .venv/installed
fi

# Only the relation tasks need a parser, so all else goes on without one. The tests use the small
# one, except for one test of the default.
ctg setup --no-data --metadata ctg_parser=en_core_web_sm || true
