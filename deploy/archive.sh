#!/usr/bin/env bash
# Builds dist/fleet-deck-VERSION-PLATFORM.tar.gz for this machine, and prints its path.
# Agents for other hosts are included if they are in dist/agents/, named edge-agent-PLATFORM.
# TARGET and PLATFORM name another platform whose programs this machine can run.
# DECK_BIN_DIR names programs that are built already.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${DECK_BIN_DIR:-}" ]; then
  cargo build --profile dist --locked ${TARGET:+--target "$TARGET"} >&2
  cargo build --profile agent --locked -p edge-agent --features small ${TARGET:+--target "$TARGET"} >&2
fi
profiles=${CARGO_TARGET_DIR:-target}${TARGET:+/$TARGET}
built=${DECK_BIN_DIR:-$profiles/dist}
platform=${PLATFORM:-$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/darwin/macos/; s/arm64/aarch64/')}
name=fleet-deck-$("$built/deck" --version | cut -d' ' -f2)-$platform
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
bin=$stage/$name/bin share=$stage/$name/share

mkdir -p dist "$bin" "$share"/{fleet-deck/agents,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
cp "$built"/{deck,aggregator} "${DECK_BIN_DIR:-$profiles/agent}/edge-agent" "$bin"
for agent in dist/agents/edge-agent-*; do
  [ ! -f "$agent" ] || install -m 755 "$agent" "$share/fleet-deck/agents"
done
"$built/deck" completions bash >"$share/bash-completion/completions/deck"
"$built/deck" completions zsh >"$share/zsh/site-functions/_deck"
"$built/deck" completions fish >"$share/fish/vendor_completions.d/deck.fish"
cp -R deploy/config.example.toml proto/fleetdeck "$share/fleet-deck"
cp -R README.md LICENSE docs "$stage/$name"

tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
echo "$PWD/dist/$name.tar.gz"
