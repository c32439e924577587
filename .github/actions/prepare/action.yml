name: Prepare
description: Installs Rust and Node, and restores the built dependencies

runs:
  using: composite
  steps:
    - shell: bash
      run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --no-self-update --profile minimal -c clippy,rustfmt -t wasm32-unknown-unknown
    - uses: actions/setup-node@v5
      with:
        node-version: 22
    - uses: Swatinem/rust-cache@v2
