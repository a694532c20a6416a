#!/usr/bin/env bash
# Write the versions that the make targets install: today's newest, and the lower bounds.
# Commit the two files only once .ci/run has passed with them.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
python3 -m venv "$scratch"
"$scratch/bin/python" -m pip install --quiet uv
"$scratch/bin/python" scripts/oldest_versions.py >"$scratch/bounds.txt"
# pip builds cutline in an environment of its own, which is held to the same file.
printf '%s\n' hatchling editables >"$scratch/build.txt"

resolve() {
  echo "# Written by scripts/write_constraints.sh."
  "$scratch/bin/uv" pip compile pyproject.toml "$scratch/build.txt" --extra dev \
    --python-version 3.11 --no-header --no-annotate --quiet "$@"
}

resolve --universal --fork-strategy fewest >"$scratch/tested.txt"
resolve --constraint "$scratch/bounds.txt" >"$scratch/oldest.txt"
mv "$scratch/tested.txt" "$scratch/oldest.txt" constraints/
