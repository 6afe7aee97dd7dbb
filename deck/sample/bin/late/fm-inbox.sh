#!/bin/sh
# A note is a file named for its request id. The first mate moves it to handled/, and may leave a
# file of the same name in .replies/.
inbox="$FM_HOME/state/inbox"

as_json() {
  awk 'BEGIN { printf "\"" }
    { gsub(/[\\"]/, "\\\\&"); printf "%s%s", (NR > 1 ? "\\n" : ""), $0 }
    END { printf "\"" }' "$1"
}

# list FOLDER IS_ACKNOWLEDGED
list() {
  comma='' left=$bound
  for note in "$1"/*.note; do
    [ -e "$note" ] || continue
    [ $((left -= 1)) -ge 0 ] || break
    id=${note##*/} id=${id%.note} reply=null
    [ ! -e "$inbox/.replies/$id" ] || reply="{\"body\":$(as_json "$inbox/.replies/$id")}"
    printf '%s{"request_id":"%s","acknowledged":%s,"reply":%s}' "$comma" "$id" "$2" "$reply"
    comma=,
  done
}

case "$1" in
note) # --request-id ID -- TEXT
  if [ -e "$inbox/$3.note" ] || [ -e "$inbox/handled/$3.note" ]; then echo "replay $3" && exit; fi
  mkdir -p "$inbox" || exit 1
  printf '%s\n' "$5" >"$inbox/$3.tmp" || exit 1
  mv "$inbox/$3.tmp" "$inbox/$3.note" && echo "queued $3"
  ;;
receipts) # [--all-pending --all-handled]
  bound=20 omitted=
  [ -z "$2" ] || bound=100000
  [ "$(find "$inbox" -name '*.note' 2>/dev/null | wc -l)" -le $bound ] || omitted='"notes"'
  printf '{"schema":"fm-inbox-receipts.v1","pending":[%s],"handled":[%s],"omitted":[%s]}\n' \
    "$(list "$inbox" false)" "$(list "$inbox/handled" true)" "$omitted"
  ;;
ready)
  # The supervisor is well while state/.long-turn exists, however old its beat.
  beat=$(find "$FM_HOME/state/.last-watcher-beat" -mmin -5 2>/dev/null)
  if [ -n "$beat" ] || [ -e "$FM_HOME/state/.long-turn" ]; then state=healthy can=true; else state=down can=false; fi
  printf '{"schema":"fm-primary-ready.v1","wake_consumer":{"state":"%s"},"can_receive":%s}\n' "$state" "$can"
  ;;
*)
  echo "usage: note --request-id ID -- TEXT | receipts | ready" >&2
  exit 2
  ;;
esac
