#!/bin/sh
[ -f "$FM_HOME/state/$1.meta" ] || { echo "no task $1" >&2; exit 1; }
task=$1
shift
printf '[%s]\n' "$*" >>"$FM_HOME/state/$task.controlled"
echo "$1-delivered $task"
