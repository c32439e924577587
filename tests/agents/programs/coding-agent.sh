#!/bin/sh
# Runs the coding agent in PROGRAM, with the variables that lie beside the link to this script.
export SHELL=/bin/sh
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME
# shellcheck source=/dev/null
. "$(dirname "$0")/variables"
exec "$NODE" "$PROGRAM" "$@"
