#!/bin/sh
# Like the real one, it types without looking, and then waits for the text to be taken.
if [ "$2" = --resolve-key ]; then
  "$0" "$1" "$4" || exit
  printf 'resolved [key=%s]: answered by the captain\n' "$3" >>"$FM_HOME/state/$1.status"
  exit
fi
. "${0%/*}/find-pane.sh"
[ -d "$pane" ] || { echo "error: text not sent to $task" >&2; exit 1; }
unread="$pane/unread-$$"
: >"$unread"
printf '%s\r\000confirm %s\000' "$2" "$unread" 1<>"$pane/keys"
read -r agent <"$pane/pid"
while [ -e "$unread" ]; do
  kill -0 "$agent" 2>/dev/null || { echo "error: text to $task is unconfirmed" >&2; exit 3; }
  sleep 0.02
done
