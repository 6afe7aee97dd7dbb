#!/bin/sh
# Every row that is taken is also noted in state/intake.log.
backlog="$FM_HOME/data/backlog.md" tab=$(printf '\t')
case "$1" in
answers)
  IFS=$tab read -r key answer _ mode || exit 0
  if ! grep -F -- "- [ ] $key - " "$backlog" | grep -q 'hold-kind: captain'; then
    printf 'skipped: %s (already closed)\nanswers: closed=0 skipped=1\n' "$key"
    exit 1
  fi
  KEY=$key NOTE="  Answer from $3: $answer" MODE=$mode awk '
    index($0, "- [ ] " ENVIRON["KEY"] " - ") == 1 {
      sub(/ \(hold: .*/, "")
      if (ENVIRON["MODE"] == "release") print $0 "\n" ENVIRON["NOTE"]
      else closed = "- [x]" substr($0, 6) "\n" ENVIRON["NOTE"]
      next
    }
    { print }
    /^## Done/ && closed != "" { print closed }' "$backlog" >"$backlog.tmp" && mv "$backlog.tmp" "$backlog" || exit 1
  printf '%s\t%s\t%s\n' "$key" "$answer" "$mode" >>"$FM_HOME/state/intake.log"
  printf 'closed: %s\nanswers: closed=1 skipped=0\n' "$key"
  ;;
bind) echo "(any)" >"$FM_HOME/state/binding" && echo "bound: $2 -> (any)" ;;
binding) cat "$FM_HOME/state/binding" 2>/dev/null ;;
reconcile-requests)
  IFS=$tab read -r key note && [ -e "$FM_HOME/state/binding" ] || exit 1
  printf '%s\t%s\treconcile\n' "$key" "$note" >>"$FM_HOME/state/intake.log"
  printf 'reconcile: %s\nreconcile-requests: created=1 skipped=0\n' "$key"
  ;;
*)
  echo "usage: answers --source TEXT | bind ID | binding ID | reconcile-requests" >&2
  exit 2
  ;;
esac
