# Records all that `cargo test` prints, with \002 before Cargo's own lines, and shows it without
# colour. In any MODE it is shown as with --quiet.

BEGIN {
  record = ENVIRON["RECORD"]
  quiet = ENVIRON["MODE"] != ""
  status = 1
}

(at = index($0, ENVIRON["LAST"])) {
  status = substr($0, at + length(ENVIRON["LAST"])) + 0
  if (at > 1) printf "%s", substr($0, 1, at - 1)
  exit
}

{
  own = /^(\033\[[0-9;]*m)+( +Running| +Doc-tests|error)\033/
  is_status = /^(\033\[[0-9;]*m)+ +[A-Z][a-z-]+\033/ || (!begun && /^(\033\[[0-9;]*m)+[A-Z][a-z]+ing\033/)
  gsub(/\033\[[0-9;]*m/, "")
  if (own && !/^error/ && !/--crate-name|build.script.build/) {
    end_binary()
    begun = 1
    if (/^ +Running .*\)$/) {
      binary = $0
      sub(/^[^(]*\(/, "", binary)
      sub(/\)$/, "", binary)
    }
  }
  if (/^running [0-9]+ tests?$/ && expected == "") expected = $2
  if (/test .* \.\.\. /) results++
  # A little more than is read, so that it is known to be too much.
  if ((bytes += length($0) + 1) < 40000000) {
    line = $0
    gsub(/[\001\002]/, "", line)
    print (own ? "\002" : "") line >> record
    fflush(record)
  }

  if (quiet && is_status) next
  if (quiet && /^test .* \.\.\. (ok|ignored.*)$/) {
    printf "%s", (/ok$/ ? "." : "i")
    dots = 1
  } else if (own || is_status || (!begun && !/^[{]/)) {
    # Opening /dev/stderr would cut short a file that it is redirected to.
    held = held $0 "\n"
    if (own || is_status) show_held()
  } else {
    show_held()
    print (dots ? "\n" : "") $0
    dots = 0
  }
  fflush()
}

END {
  show_held()
  end_binary()
  print "\001exit " status >> record
  exit status
}

function show_held() {
  if (held == "") return
  printf "%s", held | "cat >&2"
  close("cat >&2")
  held = ""
}

function end_binary() {
  if (binary != "" && expected != "" && results != expected + 0) print binary > (record ".doubtful")
  binary = expected = ""
  results = 0
}
