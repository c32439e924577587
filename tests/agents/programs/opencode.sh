#!/bin/sh
# Runs OpenCode offline, with the folder of the link to this script as its home.
HOME=$(dirname "$0")
export HOME TMPDIR="$HOME/tmp" XDG_CONFIG_HOME="$HOME/config" XDG_DATA_HOME="$HOME/data"
export XDG_CACHE_HOME="$HOME/cache" XDG_STATE_HOME="$HOME/state" SHELL=/bin/sh
export OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1
# It tries to install a plugin whatever it is told.
export npm_config_offline=true npm_config_cache="$HOME/npm"
export NO_PROXY=127.0.0.1 no_proxy=127.0.0.1
unset OPENCODE_CONFIG OPENCODE_CONFIG_DIR
echo $$ >>"$HOME/started"
exec "$HOME/real" "$@"
