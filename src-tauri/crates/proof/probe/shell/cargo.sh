# shellcheck shell=sh disable=SC2154
# The part of shim.sh for Cargo. It comes back unless it has run the tests itself.

subcommand='' skips=''
for argument; do
  if [ -n "$skips" ]; then
    skips=''
    continue
  fi
  case $argument in
    --color | --config | -C | -Z) skips=1 ;;
    -* | +*) ;;
    *) subcommand=$argument && break ;;
  esac
done

case $subcommand in
  # A build script may ask to be run again whenever PATH differs.
  b | build | c | check | clippy | doc)
    hide PATH :
    return
    ;;
  t | test) case " $* " in *" --help "* | *" -h "* | *" --list "*) return ;; esac ;;
  nextest) case " $* " in *" nextest run "* | *" nextest r "*) ;; *) return ;; esac ;;
  *) return ;;
esac
hide_from_children

if [ "$subcommand" = nextest ]; then
  printf "[profile.default]\nfail-fast = false\njunit.path = '''%s'''\n" "$record.xml" >"$record.toml"
  is_placed=''
  for argument; do
    shift
    set -- "$@" "$argument"
    if [ -z "$is_placed" ] && [ "$argument" = nextest ]; then
      set -- "$@" --tool-config-file "convene:$record.toml"
      is_placed=1
    fi
  done
  "$real" "$@"
  status=$?
  # Its status for a build that failed.
  [ "$status" != 101 ] || : >"$record.jsonl"
  exit "$status"
fi

# Every test is named and every binary runs. Cargo's own lines are told from a test's by their colour.
part=before quiet='' skips=''
for argument; do
  shift
  if [ -n "$skips" ]; then
    skips=''
    continue
  fi
  case $part:$argument in
    *:-q | *:--quiet | harness:--format=terse) quiet=1 ;;
    before:--color | cargo:--color) skips=1 ;;
    before:--color=* | cargo:--color=* | cargo:--no-fail-fast) ;;
    "before:$subcommand")
      set -- "$@" "$argument" --no-fail-fast --color always
      part=cargo
      ;;
    cargo:--)
      set -- "$@" --
      part=harness
      ;;
    *) set -- "$@" "$argument" ;;
  esac
done

record=$record.cargo
printf '\001folder %s\n' "$(pwd -P)" >"$record"
CARGO_TERM_QUIET=false CARGO_TERM_HYPERLINKS=false filtered cargo "$quiet" "$real" "$@"
status=$?
# Where tests have printed what looks like results, the binary itself says which tests there are.
if [ -f "$record.doubtful" ]; then
  while IFS= read -r binary; do
    printf '\001list %s\n' "$binary"
    "$binary" --list </dev/null 2>/dev/null
  done <"$record.doubtful" >>"$record"
fi
exit "$status"
