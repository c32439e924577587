name: Prepare
description: Installs Rust and Node, and restores the built dependencies

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        if ! command -v rustup; then
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          PATH=$HOME/.cargo/bin:$PATH
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
        fi
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --no-self-update --profile minimal -c clippy,rustfmt -t wasm32-unknown-unknown
    - uses: actions/setup-node@v5
      with:
        node-version: 22
    - uses: Swatinem/rust-cache@v2
