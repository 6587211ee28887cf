# Sourced by each example. Makes a repository with a failing test in $scratch/repo, and starts a platform
# that answers from the example's script.yaml. Both are gone when the example ends.

bin=$(cd "${1:-bin}" && pwd)
example=$(cd "$(dirname "$0")" && pwd)
command -v git >/dev/null || { echo "error: this example needs git: install it and try again" >&2; exit 1; }

scratch=$(mktemp -d)
chmod 711 "$scratch" # as root, PostgreSQL runs under another account
platform=
finish() {
  [ -z "$platform" ] || { kill "$platform" 2>/dev/null && wait "$platform"; } || true
  rm -rf "$scratch"
}
trap finish EXIT
trap 'exit 130' INT TERM

# Your own settings are neither used nor changed.
for name in $(env | sed -n 's/^\(AMBIENT_[A-Z_]*\)=.*/\1/p'); do unset "$name"; done
export AMBIENT_CONFIG="$scratch/acpctl.yaml" GIT_CONFIG_GLOBAL=/dev/null

step() { printf '\n== %s\n' "$*"; }
acpctl() { printf '$ acpctl %s\n' "$*"; "$bin/acpctl" "$@"; }

step "A repository with a failing test"
cp -R "$example/../demo/repo" "$scratch/repo"
cd "$scratch/repo"
git init -q
git add .
git -c user.name=Demo -c user.email=demo@localhost commit -qm "Add slug"
sh test.sh || true

step "Starting Ambient. The model is scripted; Claude Code and its tools really run."
"$bin/ambient" up --data-dir "$scratch/data" --listen 127.0.0.1:0 --grpc-listen 127.0.0.1:0 \
  --scripted-model --script "$example/script.yaml" --log-level warn >"$scratch/welcome" &
platform=$!
until [ -s "$scratch/welcome" ]; do
  kill -0 "$platform" 2>/dev/null || exit 1 # it has said why
  sleep 0.1
done
