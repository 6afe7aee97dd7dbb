#!/bin/sh
# Every row that is taken is also noted in state/intake.log.
backlog="$FM_HOME/data/backlog.md" tab=$(printf '\t')

is_held() { grep -F -- "- [ ] $1 - " "$backlog" | grep -qF '(hold-kind: captain)'; }

# record KEY done|release DECISION: writes the decision under the row, and lifts the hold.
record() {
  KEY=$1 MODE=$2 DECISION=$3 awk '
    index($0, "- [ ] " ENVIRON["KEY"] " - ") == 1 {
      sub(/ \(hold: .*/, "")
      decision = ENVIRON["DECISION"]; gsub(/\n/, "\n  ", decision)
      row = $0 "\n  Resolution recorded by fm-captain-hold.\n\n  Captain decision:\n  " decision "\n"
      if (ENVIRON["MODE"] == "release") print row
      else closed = "- [x]" substr(row, 6)
      in_body = 1
      next
    }
    !/^(  |$)/ { in_body = 0 }
    in_body && (closed != "" || /^  Captain hold set: /) { next }
    { print }
    /^## Done/ && closed != "" { print closed }' "$backlog" >"$backlog.tmp" && mv "$backlog.tmp" "$backlog"
}

case "$1" in
answers)
  IFS=$tab read -r key answer label mode || exit 0
  if ! is_held "$key"; then
    printf 'skipped: %s (not held for the captain)\nanswers: closed=0 skipped=1\n' "$key"
    exit 1
  fi
  record "$key" "$mode" "Answered through $3.
Answer: $answer
Answer as shown to the captain: $label" || exit 1
  printf '%s\t%s\t%s\n' "$key" "$answer" "$mode" >>"$FM_HOME/state/intake.log"
  printf 'closed: %s\nanswers: closed=1 skipped=0\n' "$key"
  ;;
answer) # ID --decision-file FILE [--release]
  is_held "$2" || { echo "$2 is not held for the captain" >&2; exit 1; }
  decision=$(cat "$4") mode="done" verdict=answered
  [ "$5" != --release ] || mode=release verdict=released
  record "$2" "$mode" "$decision" || exit 1
  printf '%s\t%s\t%s\n' "$2" "$decision" "$mode" >>"$FM_HOME/state/intake.log"
  echo "$verdict: $2"
  ;;
hold) # ID --reason REASON [--until DATE]
  KEY=$2 TAGS="(hold: $4) (hold-kind: captain)${6:+ (hold-until: $6)}" awk '
    index($0, "- [ ] " ENVIRON["KEY"] " - ") == 1 { sub(/ \(hold: .*/, ""); $0 = $0 " " ENVIRON["TAGS"] }
    { print }' "$backlog" >"$backlog.tmp" && mv "$backlog.tmp" "$backlog" && echo "$2"
  ;;
bind) echo "(any)" >"$FM_HOME/state/binding" && echo "bound: $2 -> (any)" ;;
binding) cat "$FM_HOME/state/binding" 2>/dev/null ;;
reconcile-requests)
  IFS=$tab read -r key note && [ -e "$FM_HOME/state/binding" ] || exit 1
  mkdir -p "$FM_HOME/state/reconcile-requests" && : >"$FM_HOME/state/reconcile-requests/$key.request"
  printf '%s\t%s\treconcile\n' "$key" "$note" >>"$FM_HOME/state/intake.log"
  printf 'reconcile: %s\nreconcile-requests: created=1 skipped=0\n' "$key"
  ;;
*)
  echo "usage: answers --source TEXT | answer ID | hold ID | bind ID | binding ID | reconcile-requests" >&2
  exit 2
  ;;
esac
