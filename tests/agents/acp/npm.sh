#!/bin/sh
# Stands in for npm, whose registry a test cannot reach. It is started in its prefix.
PATH=/usr/bin:/bin
case "$0 $*" in
*/.bin/codex-acp*) echo "The adapter ran" >&2 ;;
*codex-acp@*)
    echo "$*" >asked
    mkdir -p node_modules/.bin
    ln -s "$0" node_modules/.bin/codex-acp
    ;;
*)
    mkdir node_modules
    echo "No network" >&2
    exit 1
    ;;
esac
