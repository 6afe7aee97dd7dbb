#!/usr/bin/env bash
# Unpacks a release archive elsewhere, and uses it with an empty HOME.
set -euo pipefail
archive=${1:?usage: check-archive.sh ARCHIVE}
sample=$(cd "$(dirname "$0")/../deck/sample" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tar -xzf "$archive" -C "$scratch" --strip-components 1
cd "$scratch"
run() { env -i HOME="$scratch/account" PATH="$scratch/tools:/usr/bin:/bin" FLEET_DECK_RUNTIME_DIR="$scratch/run" "$@"; }
expect() { grep -F -- "$1" >/dev/null || { echo "check-archive.sh: expected to see: $1" >&2; return 1; }; }

run bin/deck demo status | expect 'reef · agent on reef-host · fresh'

# A fleet that the deck has to find, with a host on which it installs the archive's own agent.
mkdir -p tools account/firstmate/data hosts/box/reef/data
cp "$sample/bin/ssh" tools
cp -R "$sample/bin" account/firstmate
cp -R "$sample/bin" hosts/box/reef
reef=$scratch/hosts/box/reef
echo "- reef - A mate (host: box; root: $reef; home: $reef; scope: all; projects: ; added 2026-01-01)" >account/firstmate/data/secondmates.md
printf '## Queued\n- [ ] ask - Which? (hold: why) (hold-kind: captain)\n' >"$reef/data/backlog.md"
run bin/deck agent install reef | expect 'installed and answers'
run bin/deck calls | expect 'reef/ask'
run bin/deck web --listen 127.0.0.1:0 >link.txt &
for _ in {1..300}; do [ -s link.txt ] || sleep 0.1; done
page=$(curl --silent "$(cat link.txt)") || true
pkill -P $!
expect 'Pair' <<<"$page"
run bin/aggregator token add someone --role viewer | expect 'fleetdeck1.'
bash -n share/bash-completion/completions/deck

for agent in share/fleet-deck/agents/*; do
  [ ! -f "$agent" ] || [ "$(wc -c <"$agent")" -le 3300000 ] || { echo "check-archive.sh: $agent is over 3.3 MB" >&2; exit 1; }
done
echo "$archive works"
