# Takes a task's id or a window's exact name from $1, and sets $task and $pane. For a mate on another
# host, it runs the same script there.
task=${1##*[:=]}
[ "$task" = "$1" ] || task=${task#fm-}
if [ "$task" = "$1" ] && grep -qs '^remote_host=' "$FM_HOME/state/$task.meta"; then
  shift
  exec "${0%/*}/fm-on.sh" "$task" "${0##*/}" "firstmate:fm-$task" "$@"
fi
pane="$FM_HOME/panes/$task"
