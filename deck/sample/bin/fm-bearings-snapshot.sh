#!/bin/sh
export STATE="${FM_STATE_OVERRIDE:-$FM_HOME/state}" DATA="${FM_DATA_OVERRIDE:-$FM_HOME/data}" LC_ALL=C
if [ -e "$STATE/.afk" ]; then
  echo "away mode is on" >&2
  exit 3
fi
case "$*" in *--all-landed*) export FM_BEARINGS_LANDED=100000 ;; esac
exec awk -f "${0%/*}/bearings.awk" "$STATE"/*.meta
