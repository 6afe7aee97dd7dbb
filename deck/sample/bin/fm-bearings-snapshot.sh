#!/bin/sh
export STATE="${FM_STATE_OVERRIDE:-$FM_HOME/state}" DATA="${FM_DATA_OVERRIDE:-$FM_HOME/data}" LC_ALL=C LATE='' NOW
NOW=${FM_BEARINGS_NOW:-$(date -u +%Y-%m-%dT%H:%M:%SZ)}
if [ -e "${0%/*}/fm-afk-contract.sh" ]; then
  LATE=1
  # As the late walk does, it keeps a cache and holds a lock, which only TERM lets it remove.
  mkdir -p "${FM_SNAPSHOT_CACHE_DIR:-$STATE/secondmate-summary-cache}" "$STATE/.fleet-snapshot.lock"
  trap 'rmdir "$STATE/.fleet-snapshot.lock" 2>/dev/null' EXIT
  trap 'exit 143' TERM PIPE
fi
if [ -e "$STATE/.afk" ] || { [ -e "$STATE/.afk-contract" ] && ! grep -qx 'mode: quiet' "$STATE/.afk-contract"; }; then
  echo "away mode is on" >&2
  exit 3
fi
case "$*" in *--all-landed*) export FM_BEARINGS_LANDED=100000 ;; esac
awk -f "${0%/*}/bearings.awk" "$STATE"/*.meta
