#!/bin/sh
[ ! -e "${0%/*}/fm-afk-contract.sh" ] || export LATE=1
STATE="$FM_HOME/state" LC_ALL=C exec awk -v only="$1" -f "${0%/*}/bearings.awk"
