#!/usr/bin/env bash
# Gives the kubelet a machine of its own to change. It must run in the namespaces that run.sh makes.
set -euo pipefail
[ "$PPID" = 1 ] || { echo "Use make test-cluster." >&2; exit 1; }
cd "$CLUSTER_FOLDER"
for place in /run /var/lib /var/log; do
  mkdir -p "private$place"
  mount --bind "private$place" "$place"
done

cgroups=$(awk '$3 ~ /^cgroup2?$/ {print $2, $3, $4}' /proc/mounts)
mount -t sysfs sysfs /sys
grep -q '^/sys/fs/cgroup cgroup2' <<<"$cgroups" || mount -t tmpfs tmpfs /sys/fs/cgroup
while read -r place type options; do
  mkdir -p "$place"
  mount -t "$type" -o "$options" cgroup "$place"
done <<<"$cgroups"

# The kubelet would write these settings, which all namespaces share. It finds them as it wants them.
for group in vm kernel; do
  mount --bind "/proc/sys/$group" "/proc/sys/$group"
  mount -o remount,bind,ro "/proc/sys/$group"
done
for setting in vm/overcommit_memory=1 kernel/panic=10 kernel/panic_on_oops=1; do
  echo "${setting#*=}" >"$(basename "${setting%=*}")"
  mount --bind "$(basename "${setting%=*}")" "/proc/sys/${setting%=*}"
done
mount -t tmpfs tmpfs /dev/shm # for podman's lock file
mount --make-rshared /

ip link set lo up
ip link add cni0 type bridge
ip address add 10.88.0.1/24 dev cni0
ip link set cni0 up
ip route add local 10.96.0.0/24 dev lo
