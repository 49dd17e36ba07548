#!/usr/bin/env bash
# Runs the cluster tests in namespaces of their own, which have no route out and end with their first process.
# To skip the build on later runs, name a folder to keep the images in: IMAGES=/some/folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
export PATH=$TOOLS/bin:$TOOLS/node/bin:$TOOLS/debian/usr/bin:$TOOLS/debian/usr/sbin:$PATH
export DEBOOTSTRAP_DIR=$TOOLS/debian/usr/share/debootstrap
isolated=(unshare --mount --pid --fork --mount-proc --kill-child)

CLUSTER_FOLDER=$(mktemp -d)
export CLUSTER_FOLDER IMAGES=${IMAGES:-$CLUSTER_FOLDER}
clean_up() {
  find /sys/fs/cgroup -depth -type d \( -path '*/k8s.io*' -o -path '*/libpod_parent*' \) -exec rmdir {} + 2>/dev/null || true
  rm -rf --one-file-system "$CLUSTER_FOLDER"
}
trap clean_up EXIT

[ -e "$IMAGES/images.tar" ] || "${isolated[@]}" tests/cluster/images.sh "$IMAGES"
# bash is the first process, because it reaps the orphans that container runtimes leave.
"${isolated[@]}" --net --cgroup --uts --ipc bash -c 'tests/cluster/prepare-node.sh && .venv/bin/pytest -q tests/cluster "$@"; exit' - "$@"
