#!/bin/sh
file="$FM_HOME/$2"
[ -d "${file%/*}" ] || { echo "file parent is unavailable: $2" >&2; exit 1; }
[ -f "$FM_HOME/$2" ] || { echo "$2 is not a regular file" >&2; exit 1; }
exec cat "$FM_HOME/$2"
