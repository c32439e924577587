# shellcheck shell=bash
# Sourced by the other scripts: enters the checkout and defines the steps that install what is missing.
# Tools and build output live in ~/.cache/convene, so that every clone reuses them.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=$HOME/.cache/convene
wasm=wasm32-unknown-unknown
rust_release=1.96.0
export PATH="$cache/bin:$PATH:$HOME/.cargo/bin"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$cache/target}

step() { printf '\n==> %s\n' "$*" >&2; }
fail() { printf '%s\n' "$@" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }

case $(uname -s) in
  Linux) system=linux ;;
  Darwin) system=macos ;;
  MINGW* | MSYS*) system=windows ;;
  *) fail "These scripts are for Linux, macOS and Git Bash. Elsewhere on Windows, install Rust (https://rustup.rs) with the" \
    "Visual Studio C++ build tools that it offers, then run:" \
    "  rustup target add $wasm" \
    "  cargo run --release --locked --bin convene-desktop" ;;
esac

apt_install() {
  local missing=() package as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *" installed" ]] || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  if [[ $EUID -ne 0 ]]; then
    has sudo || fail "As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  step "Installing ${missing[*]}"
  # One unreachable source should not keep us from the others.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# need PROGRAM DEBIAN_PACKAGE [HOMEBREW_FORMULA]
need() {
  if has "$1"; then
    return
  elif [[ $system == linux ]] && has apt-get; then
    apt_install "$2"
  elif [[ -n ${3:-} ]] && has brew; then
    brew install "$3"
  else
    fail "Install $1 with your package manager (Debian calls it $2), and run this again."
  fi
}

need_system_libraries() {
  if [[ $system == windows ]]; then
    has rustup || fail "Install Rust (https://rustup.rs) with the build tools that it offers, and run this again."
  elif [[ $system == macos ]]; then
    xcode-select -p >/dev/null || fail "Run xcode-select --install, and then this again."
  elif has apt-get; then
    apt_install build-essential ca-certificates pkg-config libwebkit2gtk-4.1-dev libdbus-1-dev bubblewrap
  elif ! { has cc && pkg-config --exists webkit2gtk-4.1 dbus-1; }; then
    fail "Install a C compiler, WebKitGTK 4.1 and bubblewrap, and run this again:" \
      "  Fedora: sudo dnf install gcc pkgconf webkit2gtk4.1-devel dbus-devel bubblewrap" \
      "  Arch:   sudo pacman -S --needed base-devel webkit2gtk-4.1 bubblewrap"
  fi
}

rust_is_recent() {
  local least version
  least=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  version=$(rustc --version 2>/dev/null | cut -d ' ' -f 2) || return
  printf '%s\n' "$least" "$version" | sort -C -V
}

rust_has_wasm() { [[ -d $(rustc --print sysroot)/lib/rustlib/$wasm ]]; }

# Where rustup's server is out of reach it hangs, so it gets little time if there is another way.
rustup_add() {
  if has micromamba && has timeout; then
    timeout 30 rustup target add "$1"
  else
    rustup target add "$1"
  fi
}

rust_from_conda_forge() {
  local tool
  micromamba create -q -y -p "$cache/rust" -c conda-forge "rust=$rust_release" "rust-std-$wasm=$rust_release"
  # Only these go on PATH: the same folder holds a C toolchain that cannot link the system's WebKit.
  mkdir -p "$cache/bin"
  for tool in cargo cargo-clippy cargo-fmt clippy-driver rustc rustdoc rustfmt; do
    ln -sf "$cache/rust/bin/$tool" "$cache/bin/$tool"
  done
  hash -r
}

rust_from_rustup() {
  if ! has rustup; then
    need curl curl
    curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none
  fi
  export RUSTUP_TOOLCHAIN=$rust_release
  if ! { rust_is_recent && rust_has_wasm; }; then
    rustup toolchain install "$rust_release" --no-self-update --profile minimal -c clippy,rustfmt -t "$wasm"
  fi
}

need_rust() {
  if rust_is_recent && { rust_has_wasm || { has rustup && rustup_add "$wasm"; }; }; then
    return
  fi
  step "Setting up Rust $rust_release with the target $wasm"
  if has micromamba; then rust_from_conda_forge; else rust_from_rustup; fi
}

# Cargo judges our own crates by file times alone, so it would take another clone's build for this one's.
claim_target_folder() {
  local stamp=$CARGO_TARGET_DIR/checkout
  if [[ ! -f $stamp || $(<"$stamp") != "$PWD" ]]; then
    find i18n src-tauri tests ui -type f -exec touch {} +
    mkdir -p "$CARGO_TARGET_DIR"
    printf '%s' "$PWD" >"$stamp"
  fi
}

need_pnpm() {
  if ! has pnpm; then
    step "Installing pnpm"
    npm install --prefix "$cache/pnpm" --no-audit --no-fund --ignore-scripts pnpm@10
    mkdir -p "$cache/bin"
    ln -sf "$cache/pnpm/node_modules/.bin/pnpm" "$cache/bin/pnpm"
  fi
}

# npm_tools FOLDER PACKAGE@VERSION...
# Installs afresh when the versions change, and runs none of the packages' install scripts.
npm_tools() {
  local folder=$1
  shift
  [[ ! -f $folder/installed || $(<"$folder/installed") != "$*" ]] || return 0
  step "Installing $*"
  rm -rf "$folder"
  npm install --prefix "$folder" --no-audit --no-fund --ignore-scripts --save-exact --loglevel error "$@"
  printf '%s' "$*" >"$folder/installed"
}

need_tauri() {
  need npm npm node
  npm_tools "$cache/tauri" @tauri-apps/cli@2.13.1
  PATH=$cache/tauri/node_modules/.bin:$PATH
}

# python_tools FOLDER PACKAGE==VERSION...
python_tools() {
  local folder=$1
  shift
  [[ ! -f $folder/installed || $(<"$folder/installed") != "$*" ]] || return 0
  step "Installing $*"
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install -q --disable-pip-version-check "$@"
  printf '%s' "$*" >"$folder/installed"
}

# The providers' own SDKs, with whose types tests/sdks reads requests and replies.
need_sdks() {
  python_tools "$cache/sdks" anthropic==2.25.0 google-genai==3.12.0 ollama==0.6.5 openai==3.76.1 pydantic==2.14.4
}

# The real programs that tests/agents runs (about 2.3 GB). They stay off PATH, and have a Node of their own.
need_agents() {
  local agents=$cache/agents platform node
  # OpenCode would download its own.
  need rg ripgrep ripgrep
  # Claude Code's own sandbox needs it.
  [[ $system != linux ]] || need socat socat
  platform=$(node -p 'process.platform + "-" + process.arch')
  node=node-${platform/darwin-arm64/bin-darwin-arm64}
  npm_tools "$agents/node" "$node@26.10.0"
  npm_tools "$agents/opencode" opencode-ai@1.19.5
  npm_tools "$agents/everything" @modelcontextprotocol/server-everything@2026.8.31
  mkdir -p "$agents/bin"
  ln -sf "$agents/node/node_modules/$node/bin/node" "$agents/bin/node"
  ln -sf "$agents/opencode/node_modules/opencode-$platform/bin/opencode" "$agents/bin/opencode"
  PATH=$agents/bin:$PATH npm_tools "$agents/openclaw" openclaw@2026.9.6
  PATH=$agents/bin:$PATH npm_tools "$agents/claude-code" @agentclientprotocol/claude-agent-acp@0.101.0
  PATH=$agents/bin:$PATH npm_tools "$agents/codex" @agentclientprotocol/codex-acp@2.13.0
  PATH=$agents/bin:$PATH npm_tools "$agents/gemini" @google/gemini-cli@0.72.0
}

# The test runners whose results Proof reads. tests/support/runners.rs finds them here.
need_runners() {
  local runners=$cache/runners go=1.26.3
  python_tools "$runners/python" pytest==9.2.0 pytest-xdist==3.8.0
  npm_tools "$runners/node" jest@30.5.2 mocha@11.8.0 vite@6.4.6 vitest@4.1.12
  if ! has micromamba; then
    need go golang-go go
  elif [[ ! -f $runners/go/installed || $(<"$runners/go/installed") != "$go" ]]; then
    step "Installing Go $go"
    rm -rf "$runners/go"
    micromamba create -q -y -p "$runners/go" -c conda-forge "go-nocgo=$go"
    printf '%s' "$go" >"$runners/go/installed"
  fi
  # What a sandbox adds to Go's cache is lost with it, so each test would compile all this again.
  local go_program=$runners/go/bin/go folder
  [[ -x $go_program ]] || go_program=go
  folder=$(mktemp -d)
  printf 'package warm\nimport (_ "os/exec"; "testing")\nfunc Test(*testing.T) {}\n' >"$folder/warm_test.go"
  GOCACHE=$runners/cache/go-build "$go_program" test "$folder/warm_test.go" >/dev/null
  rm -r "$folder"
}

# A real Gitea, and the forges' own tools. Only conda-forge has all four, so without it their tests are left out.
need_forges() {
  local forges=$cache/forges packages=(gitea=1.25.5 gh=2.102.0 glab=1.91.0 tea=0.12.0)
  has micromamba || return 0
  need curl curl curl
  [[ ! -f $forges/installed || $(<"$forges/installed") != "${packages[*]}" ]] || return 0
  step "Installing ${packages[*]}"
  rm -rf "$forges"
  micromamba create -q -y -p "$forges" -c conda-forge --no-deps "${packages[@]}"
  printf '%s' "${packages[*]}" >"$forges/installed"
}

need_nextest() {
  local folder=$cache/nextest release=0.9.132
  PATH=$folder/bin:$PATH
  # This fails too if it is older than .config/nextest.toml allows.
  ! cargo nextest show-config version &>/dev/null || return 0
  step "Installing cargo-nextest $release"
  rm -rf "$folder"
  if has micromamba; then
    micromamba create -q -y -p "$folder" -c conda-forge "cargo-nextest=$release"
  elif has brew; then
    brew install cargo-nextest
  else
    cargo install --locked --debug --root "$folder" "cargo-nextest@$release"
  fi
}

prepare_to_build() {
  need_system_libraries
  need_rust
  claim_target_folder
}

prepare_to_test() {
  prepare_to_build
  need git git git
  need node nodejs node
  need npm npm node
  need_pnpm
  need_agents
  need ps procps
  need python3 python3 python
  if [[ $system == linux ]]; then
    need Xvfb xvfb
    need xdotool xdotool
    need openbox openbox
    need dbus-daemon dbus-daemon
    need WebKitWebDriver webkit2gtk-driver
    need script bsdutils
    has google-chrome || has microsoft-edge || need chromium chromium
    npm_tools "$cache/axe" axe-core@4.14.1
    if has apt-get; then apt_install python3-venv fonts-noto-cjk libayatana-appindicator3-1; fi
  fi
  need_runners
  need_forges
}
