#!/bin/sh
# `go test` and `go run` start each program that they have built through this one.

probe=${0%/*/*}
binary=$1
shift
# Go would have looked for this itself.
launcher=$(command -v "go_${GOOS:-}_${GOARCH:-}_exec")
case ${CONVENE_TESTS:+watched}" $* " in
  watched*" -test.paniconexit0 "*) ;;
  *) exec ${launcher:+"$launcher"} "$binary" "$@" ;;
esac

# shellcheck source=src-tauri/crates/proof/probe/shell/common.sh
. "$probe/shell/common.sh"
hide_from_children
# Before 1.20, Go cannot mark its own lines.
grep -q test2json "$binary" || exec ${launcher:+"$launcher"} "$binary" "$@"

record=$probe/records/$(printf %010d $$).go
{
  printf 'folder %s\n' "$(pwd -P)"
  grep -Es '^func (Test|Example|Fuzz)' /dev/null ./*_test.go
} >"$record"
mode=quiet
for argument; do
  shift
  case $argument in
    -test.v | -test.v=true) mode=verbose ;;
    -test.v=test2json) mode=marked ;;
    -test.v=false) ;;
    *) set -- "$@" "$argument" ;;
  esac
  case $argument in -test.failfast=true) echo failfast >>"$record" ;; esac
done

filtered go "$mode" ${launcher:+"$launcher"} "$binary" -test.v=test2json "$@"
