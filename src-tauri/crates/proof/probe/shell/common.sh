# shellcheck shell=sh disable=SC2154

# Gives a variable the value that it would have had: hide NAME SEPARATOR
hide() {
  eval "value=\${$1:-} ours=\${CONVENE_TESTS_$1:-}"
  [ -n "$ours" ] || return 0
  case $value in
    *"$ours$2"*) value=${value%%"$ours$2"*}${value#*"$ours$2"} ;;
    *"$ours"*) value=${value%%"$ours"*}${value#*"$ours"} ;;
  esac
  if [ -n "$value" ]; then export "$1=$value"; else unset "$1"; fi
}

# From now on, the runners that start are some test's own, and are not watched.
hide_from_children() {
  unset CONVENE_TESTS
  hide PATH :
  hide PYTHONPATH :
  hide GOFLAGS ' '
  hide NODE_OPTIONS ' '
  hide PYTEST_ADDOPTS ' '
}

# filtered NAME MODE PROGRAM...
# Runs a program, and has NAME.awk record its output and show it as the user knows it. The last line
# is its exit status, so that nothing waits for a process that it has left behind.
filtered() {
  filter=$probe/shell/$1.awk mode=$2 unbuffered='' last="<convene $$ ends>"
  shift 2
  # Otherwise mawk sits on its input, and what was printed before a time-out is lost.
  case $(awk -W version 2>&1 </dev/null) in mawk*) unbuffered=-Winteractive ;; esac
  {
    "$@" 2>&1
    printf '%s%d\n' "$last" $?
  } | LC_ALL=C LAST=$last RECORD=$record MODE=$mode awk ${unbuffered:+"$unbuffered"} -f "$filter"
}
