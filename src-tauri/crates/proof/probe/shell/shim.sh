#!/bin/sh
# Stands first on a check's PATH under the name of a real program, which it then runs. It puts back
# the variables that a command such as `PYTHONPATH=src python3 -m unittest` has replaced.

name=${0##*/}
shims=${0%/*}
probe=${shims%/*}

real='' others='' rest=$PATH:
while [ -n "$rest" ]; do
  folder=${rest%%:*} rest=${rest#*:}
  [ "$folder" != "$shims" ] || continue
  others=${others:+$others:}$folder
  if [ -z "$real" ] && [ -f "${folder:-.}/$name" ] && [ -x "${folder:-.}/$name" ]; then
    real=${folder:-.}/$name
  fi
done
if [ -z "$real" ]; then
  echo "$name: command not found" >&2
  exit 127
fi

# A version manager may look for the next program of this name, and find this one again.
visits=${CONVENE_TESTS_SHIMS:-}
export CONVENE_TESTS_SHIMS="$visits $name:$$"
case $visits in *" $name:$$") PATH=$others ;; esac
if [ -z "${CONVENE_TESTS:-}" ] || [ ${#visits} -gt 200 ]; then
  PATH=$others
  exec "$real" "$@"
fi

# shellcheck source=src-tauri/crates/proof/probe/shell/common.sh
. "$probe/shell/common.sh"
record=$probe/records/$(printf %010d $$)
case $name in
  python* | pytest)
    case :${PYTHONPATH:-}: in
      *":$probe/python:"*) ;;
      *) export PYTHONPATH="$probe/python${PYTHONPATH:+:$PYTHONPATH}" ;;
    esac
    ;;
  node)
    hide NODE_OPTIONS ' '
    options=" ${NODE_OPTIONS:-} "
    for argument; do
      [ ! -f "$argument" ] || break
      options="$options$argument "
    done
    # In case this version loads nothing into the process that looks for the test files.
    case $options in *" --test "*) echo '"complete"' >"$record.jsonl" ;; esac
    case $options in
      *" --permission "* | *" --experimental-permission "*) ;;
      *) export NODE_OPTIONS="$CONVENE_TESTS_NODE_OPTIONS${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
    esac
    ;;
  go)
    case ${GOFLAGS:-} in
      *"$CONVENE_TESTS_GOFLAGS"*) ;;
      *) export GOFLAGS="$CONVENE_TESTS_GOFLAGS ${GOFLAGS:-}" ;;
    esac
    # With a launcher of its own, its tests go unseen.
    case " $* " in *" -exec"[=\ ]*) exec "$real" "$@" ;; esac
    if [ "${1:-}" = test ]; then
      "$real" "$@"
      status=$?
      echo "$status" >"$record.go-status"
      exit "$status"
    fi
    ;;
  cargo)
    # shellcheck source=src-tauri/crates/proof/probe/shell/cargo.sh
    . "$probe/shell/cargo.sh"
    ;;
esac
exec "$real" "$@"
