#!/usr/bin/env bash
# Builds our image from the Containerfile, and stand-ins for the published images from their makers' packages.
# Usage: images.sh FOLDER. Writes FOLDER/images.tar, and podman's own store in FOLDER/storage.
# It must run in a mount namespace of its own.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
folder=$1
work=$folder/build
mkdir -p "$work"/{base,context,run,lib,tmp,.config/containers}
trap 'umount --recursive --lazy "$folder/storage/overlay" 2>/dev/null || true; rm -rf --one-file-system "$work"' EXIT

debootstrap --variant=minbase --include=git,ca-certificates,nginx-light,postgresql-15 bookworm "$work/base" >"$work/log" 2>&1 ||
  { tail "$work/log" >&2; exit 1; }
rm -rf "$work"/base/var/{cache/apt,lib/apt/lists,lib/postgresql/15}
micromamba create --quiet --yes --copy --prefix "$work/base/opt/conda" --relocate-prefix /opt/conda -c conda-forge python=3.12 nodejs=22
# The build must trust the registries that this machine trusts.
certificates=/etc/ssl/certs/ca-certificates.crt
cp "$certificates" "$work/base$certificates"

for place in run lib; do mount --bind "$work/$place" "$(realpath "/var/$place")"; done
mount -t tmpfs tmpfs /dev/shm # for podman's lock file
echo '{"default": [{"type": "insecureAcceptAnything"}]}' >"$work/.config/containers/policy.json"
export TMPDIR=$work/tmp PODMAN_IGNORE_CGROUPSV1_WARNING=1
podman() { HOME=$work command podman --root "$folder/storage" --runroot /run/storage --cgroup-manager cgroupfs --events-backend none --runtime runc "$@"; }
build() {
  podman build --quiet --network host --pull=never --layers=false \
    --ulimit nofile=1024:1024 --ulimit nproc=4096:4096 "$@"
}
derive() { printf 'FROM %s\nUSER 0\n%s\n' "$2" "$3" | build --tag "$1" --file - "$work/context"; }

tar -C "$work/base" -c . | podman import --quiet \
  --change 'ENV PATH=/opt/conda/bin:/usr/lib/postgresql/15/bin:/usr/local/bin:/usr/sbin:/usr/bin' \
  --change "ENV SSL_CERT_FILE=$certificates" --change "ENV PIP_CERT=$certificates" --change "ENV NODE_EXTRA_CA_CERTS=$certificates" \
  - localhost/base:1
build --build-arg BASE_IMAGE=localhost/base:1 --tag localhost/agent-eval:0.1.0 --file "$checkout/Containerfile" "$checkout"

cp "$checkout"/.venv/bin/eval-{hub,runtime-sidecar} "$checkout/tests/cluster/postgres-entrypoint.sh" "$work/context"
image() { helm show values "$checkout/charts/agent-eval-stack" --jsonpath "{.$1.image}" 2>/dev/null; }
derive "$(image evalhub)" localhost/base:1 $'COPY eval-hub eval-runtime-sidecar /app/\nUSER 1000'
derive "$(image proxy)" localhost/base:1 'USER 101'
derive "$(image postgresql)" localhost/base:1 \
  $'RUN usermod --non-unique --uid 999 postgres\nCOPY postgres-entrypoint.sh /\nENTRYPOINT ["sh", "/postgres-entrypoint.sh"]'
derive "$(image mlflow)" localhost/agent-eval:0.1.0 $'RUN uv pip install --no-cache --python /opt/agent-eval psycopg2-binary\nENTRYPOINT []'
derive localhost/pause:1 localhost/base:1 $'USER 65535\nENTRYPOINT ["bash", "-c", "trap exit TERM; sleep infinity & wait"]'
podman save --quiet --multi-image-archive --output "$folder/images.tar" localhost/{pause:1,agent-eval:0.1.0} \
  "$(image evalhub)" "$(image proxy)" "$(image postgresql)" "$(image mlflow)"
