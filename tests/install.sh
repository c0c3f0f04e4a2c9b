#!/usr/bin/env bash
# Install a wheel in a clean environment, and run it away from the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv env
env/bin/pip install --quiet --no-compile --constraint "$checkout/envs/requirements.lock" "$checkout"
env/bin/python -c 'import pathlib, hideseek.generate.spyc as g; g.write_tables(pathlib.Path("."), test_rows=20, training_rows=200)'
env/bin/hideseek -j 2 spyc_identity --config spyc_data=data
test "$(wc -l <results/spyc/identity.csv)" -eq 21
env/bin/hideseek -j 2 --dry-run spyc_submission demo --config spyc_data=data >/dev/null
