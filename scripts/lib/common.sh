# shellcheck shell=bash
# Sourced first by every script.

set -euo pipefail

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# Prints the comment at the top of the running script, and exits with the given status.
usage() {
  sed -n '2,/^$/s/^# \?//p' "$0"
  exit "$1"
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "this needs root, and sudo is not installed: $*"
  fi
}

# Configures a preset with everything that a contributor builds.
configure_for_development() {
  local preset=$1 benchmarks=OFF
  [[ $preset == release ]] && benchmarks=ON
  cmake -S "$repo" --preset "$preset" --log-level=WARNING -DWEFT_BUILD_TESTS=ON \
    -DWEFT_WARNINGS_AS_ERRORS=ON -DWEFT_BUILD_BENCHMARKS="$benchmarks" >/dev/null
}
