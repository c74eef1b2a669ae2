#!/usr/bin/env bash
# Usage: scripts/lib/qemu_aarch64.sh PROGRAM [ARGUMENT]...
# Runs an Arm program under qemu-user, in such a way that it can start itself again.
#
# A death test executes its own argv[0], which the kernel refuses unless qemu is registered with
# binfmt_misc. So the program gets this script as argv[0], and the environment holds its real path.

if [[ ! -v WEFT_EMULATED_PROGRAM ]]; then
  export WEFT_EMULATED_PROGRAM=$1
  shift
fi
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 "$0" "$WEFT_EMULATED_PROGRAM" "$@"
