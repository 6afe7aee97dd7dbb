#!/bin/sh
. "${0%/*}/find-pane.sh"
[ ! -d "$pane" ] || exec cat "$pane/text"
[ -f "$FM_HOME/state/$task.meta" ] || { echo "can't find window: $task" >&2; exit 1; }
echo "A sample agent, at work on $task"
tail -n "$2" "$FM_HOME/state/$task.status"
