# shellcheck shell=sh disable=SC2154
# filtered NAME MODE PROGRAM...
# Runs a program, and has NAME.awk record its output and show it as the user knows it. The last line
# is its exit status, so that nothing waits for a process that it has left behind.
filtered() {
  filter=$probe/shell/$1.awk mode=$2 unbuffered=''
  shift 2
  # Otherwise mawk sits on its input, and what was printed before a time-out is lost.
  case $(awk -W version 2>&1 </dev/null) in mawk*) unbuffered=-Winteractive ;; esac
  {
    "$@" 2>&1
    printf '\001exit %d\n' $?
  } | LC_ALL=C RECORD=$record MODE=$mode awk ${unbuffered:+"$unbuffered"} -f "$filter"
}
