#!/bin/sh
# Runs the OpenCode that is linked to beside the link to this script, offline.
export SHELL=/bin/sh
export OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1
# It tries to install a plugin whatever it is told.
export npm_config_offline=true npm_config_cache="$HOME/npm"
export NO_PROXY=127.0.0.1 no_proxy=127.0.0.1
unset OPENCODE_CONFIG OPENCODE_CONFIG_DIR
exec "$(dirname "$0")/real" "$@"
