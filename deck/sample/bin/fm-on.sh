#!/bin/sh
route=$(grep -- "^- $1 - .*(host: " "$FM_HOME/data/secondmates.md") || { echo "no remote mate $1" >&2; exit 1; }
field() { value=${route##*[( ]"$1": }; printf %s "${value%%;*}"; }
quote() { printf " '%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }
command="env -i HOME=\"\$HOME\" PATH=\"\$HOME/.local/bin:/usr/bin:/bin\"$(quote "FM_HOME=$(field home)")$(quote "$(field root)/bin/$2")"
shift 2
for word; do command="$command$(quote "$word")"; done
exec "${FM_SSH_BIN:-ssh}" -- "$(field host)" "$command"
