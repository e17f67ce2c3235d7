#!/bin/sh
# Rewrites the lock files from pyproject.toml and requirements-sandbox.in.
# Needs uv. Arguments, such as --upgrade, go to `uv pip compile`.
set -eu
cd "$(dirname "$0")"

# "fewest" gives every supported Python the same versions, so one test run speaks for all of them.
compile() {
  uv pip compile --quiet --universal --python-version 3.10 --fork-strategy fewest --no-header --no-annotate "$@"
}

compile requirements-sandbox.in --output-file requirements-sandbox.lock "$@"
compile pyproject.toml --output-file requirements.lock "$@"
compile --group dev --constraints requirements.lock --output-file requirements-dev.lock "$@"
runtime_names=$(cut -d= -f1 requirements.lock | paste -sd'|' -)
additions=$(grep -vE "^($runtime_names)==" requirements-dev.lock)
printf '%s\n' "$additions" >requirements-dev.lock
