#!/usr/bin/env bash
# Bring the lock file in line with pyproject.toml, then derive the conda environment from it.
# Existing pins are kept: delete a line of the lock file to upgrade that package.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
"${PYTHON:-python3}" -m venv "$scratch"

install() {
    "$scratch/bin/pip" install --quiet --no-compile --constraint envs/requirements.lock --editable "$1"
}

# Which build of torch fits, and the GPU libraries that come with it, depend on the machine.
# On macOS, pip takes the newest OpenCV that has a wheel, since the latest leaves out older systems.
pins() {
    "$scratch/bin/pip" freeze --exclude-editable | sed 's/+.*//' | grep -Ev '^(nvidia|cuda|triton)' |
        sed '/^opencv/s/$/; sys_platform != "darwin"/'
}

install .
pins_for_jobs=$(pins)
install '.[dev]'
all_pins=$(pins)

printf '# Written by `make lock`.\n%s\n' "$all_pins" >envs/requirements.lock
cat >envs/environment.yaml <<END
# Written by \`make lock\`.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
$(sed 's/^/      - /' <<<"$pins_for_jobs")
END
