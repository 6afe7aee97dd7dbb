#!/bin/sh
# Like the real one, it types without looking.
if [ "$2" = --resolve-key ]; then
  "$0" "$1" "$4" || exit
  printf 'resolved [key=%s]: answered by the captain\n' "$3" >>"$FM_HOME/state/$1.status"
  exit
fi
. "${0%/*}/find-pane.sh"
[ -d "$pane" ] || { echo "error: text not sent to $task" >&2; exit 1; }
printf '%s\r' "$2" 1<>"$pane/keys"
