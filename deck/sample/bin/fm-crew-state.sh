#!/bin/sh
STATE="$FM_HOME/state" LC_ALL=C exec awk -v only="$1" -f "${0%/*}/bearings.awk"
