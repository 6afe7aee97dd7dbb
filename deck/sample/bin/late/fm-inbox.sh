#!/bin/sh
# The supervisor is well while state/.long-turn exists, however old its beat.
case "$1" in
ready)
  if [ -e "$FM_HOME/state/.long-turn" ]; then state=healthy can=true; else state=down can=false; fi
  printf '{"schema":"fm-primary-ready.v1","wake_consumer":{"state":"%s"},"can_receive":%s}\n' "$state" "$can"
  ;;
*) exit 1 ;;
esac
