#!/bin/sh
# Runs a coding agent, with the folder of the link to this script as its home.
HOME=$(dirname "$0")
export HOME TMPDIR="$HOME/tmp" SHELL=/bin/sh
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME
# shellcheck source=/dev/null
. "$HOME/variables"
echo $$ >>"$HOME/started"
exec "$HOME/node" "$HOME/real" "$@"
