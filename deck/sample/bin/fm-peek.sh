#!/bin/sh
[ -f "$FM_HOME/state/$1.meta" ] || { echo "no task $1" >&2; exit 1; }
echo "A sample agent, at work on $1"
cat "$FM_HOME/state/$1.status" "$FM_HOME/state/$1.typed" 2>/dev/null | tail -n "$2"
