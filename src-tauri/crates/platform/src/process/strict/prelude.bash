# shellcheck shell=bash
# Each block of a script has a number, and its first failure is kept under that.
_convene_failed=()
_convene_note() {
  local status=$?
  ((${_convene_failed[$1]:-0})) || _convene_failed[$1]=$status
  return "$status"
}
_convene_end() {
  local status=$? first=${_convene_failed[$1]:-0}
  _convene_failed[$1]=0
  return $((first ? first : status))
}
# A writer that SIGPIPE ends (141) has only lost its reader.
_convene_piped() {
  while (($# > 1)); do
    (($1 == 0 || $1 == 141)) || return "$1"
    shift
  done
  return "$1"
}
_convene_exit() {
  local status=${1:-$?} first
  for first in ${_convene_failed[@]+"${_convene_failed[@]}"}; do
    [[ $status != 0 ]] || status=$first
  done
  exit "$status"
}
