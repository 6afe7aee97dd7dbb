#!/bin/sh
# What is typed to a task, or to a pane named SESSION:WINDOW, is kept in state/NAME.typed.
case "$1" in
*:*) ;;
*) [ -f "$FM_HOME/state/$1.meta" ] || { echo "no task $1" >&2; exit 1; } ;;
esac
target=$1
shift
if [ "$1" = --resolve-key ]; then
  printf 'resolved [key=%s]: answered by the captain\n' "$2" >>"$FM_HOME/state/$target.status"
  shift 2
fi
printf '> %s\n' "$*" >>"$FM_HOME/state/$target.typed"
