#!/usr/bin/env bash
# Usage: enter_root.sh ROOT [FOLDER...] -- COMMAND...
# Runs a command with ROOT as its root folder, where each FOLDER appears at its usual path and /tmp
# is empty and noexec. The mounts belong to a namespace, so they end with the command.
set -euo pipefail
export PATH=$PATH:/usr/bin:/bin

if [[ $1 != --unshared ]]; then
  as_root=()
  ((EUID == 0)) || as_root=(--map-root-user)
  exec unshare "${as_root[@]}" --mount --propagation private "$0" --unshared "$@"
fi

root=$2
shift 2
mkdir -p "$root/tmp"
mount -t tmpfs -o noexec tmpfs "$root/tmp"
while [[ $1 != -- ]]; do
  mkdir -p "$root$1"
  mount --rbind "$1" "$root$1"
  shift
done
exec unshare "--root=$root" "--wd=$PWD" "${@:2}"
