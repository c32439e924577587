# Records the lines that a Go test binary marks as its own, and shows its output as MODE asks:
# `marked`, `verbose`, or `quiet`, in which only a test that fails is shown with what it has logged.

BEGIN {
  record = ENVIRON["RECORD"]
  mode = ENVIRON["MODE"]
  status = 1
}

(at = index($0, ENVIRON["LAST"])) {
  status = substr($0, at + length(ENVIRON["LAST"])) + 0
  if (at > 1) print substr($0, 1, at - 1)
  exit
}

{
  mark = index($0, "\026")
  own = mark ? substr($0, mark + 1) : ""
  if (own ~ /^ *(--- |=== RUN |PASS$|FAIL$)/) {
    print own >> record
    fflush(record)
  }
  if (mode != "marked") gsub(/[\016\017\026]/, "")

  if (mode == "marked") {
    print
  } else if (mode == "verbose") {
    if (own !~ /^=== NAME *$/) print
  } else if (own ~ /^ *(---|===) /) {
    if (mark > 1) print substr($0, 1, mark - 1)
    split(own, words, " ")
    test = words[3]
    if (words[2] == "FAIL:") printf "%s\n%s", own, logs[test]
    if (words[1] == "---") {
      delete logs[test]
      test = ""
    }
  } else if (test != "" && /^    / && length(logs[test]) < 100000) {
    logs[test] = logs[test] $0 "\n"
  } else {
    print
  }
  fflush()
}

END {
  for (test in logs) printf "%s", logs[test]
  print "exit " status >> record
  exit status
}
