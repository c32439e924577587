name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  CARGO_TARGET_DIR: ${{ github.workspace }}/target
  RUSTUP_TOOLCHAIN: 1.96.0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - uses: taiki-e/install-action@v2
        if: runner.os == 'Linux'
        with:
          tool: cargo-nextest@0.9.132
      - name: Lint, and run every test
        if: runner.os == 'Linux'
        run: |
          # The installed package has an AppArmor profile for this; the tests' programs have none.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          scripts/test
      # The other tests start Unix programs, bubblewrap or WebKitGTK's driver.
      - name: Lint, and run the tests that hold on any system
        if: runner.os != 'Linux'
        run: |
          cargo clippy --locked --bins -- -D warnings
          cargo test --locked --no-fail-fast -p convene-flow -p convene-i18n -p convene-platform -p convene-protocol -p convene-store
          cargo build --locked --bins
          target/debug/convene-desktop --version
      - name: Run the main job and the sandbox
        if: runner.os != 'Linux'
        run: cargo test --locked --test cli 'systems::'

  package:
    if: github.event_name == 'push'
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, macos-15-intel, windows-2025]
        include:
          # A .deb needs at least the C library of the system that built it.
          - { os: ubuntu-24.04, container: "buildpack-deps:bookworm" }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 120
    env:
      SIGNS_MACOS: ${{ github.ref_type == 'tag' && secrets.APPLE_CERTIFICATE != '' }}
      SIGNS_WINDOWS: ${{ github.ref_type == 'tag' && secrets.WINDOWS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Hold the tag against the version
        if: github.ref_type == 'tag'
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: ./.github/actions/prepare
      # No build script sees a secret: signing packs what this step has built.
      - run: scripts/package
      - name: Sign and notarise
        if: runner.os == 'macOS' && env.SIGNS_MACOS == 'true'
        env:
          APPLE_CERTIFICATE: ${{ secrets.APPLE_CERTIFICATE }}
          APPLE_CERTIFICATE_PASSWORD: ${{ secrets.APPLE_CERTIFICATE_PASSWORD }}
          APPLE_SIGNING_IDENTITY: ${{ secrets.APPLE_SIGNING_IDENTITY }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_PASSWORD: ${{ secrets.APPLE_PASSWORD }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
        run: |
          # Tauri would take an empty variable for an account.
          [[ -n $APPLE_ID ]] || unset APPLE_ID APPLE_PASSWORD APPLE_TEAM_ID
          scripts/package --no-build
      - name: Import the certificate
        if: runner.os == 'Windows' && env.SIGNS_WINDOWS == 'true'
        shell: pwsh
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: |
          $file = Join-Path $env:RUNNER_TEMP certificate.pfx
          [IO.File]::WriteAllBytes($file, [Convert]::FromBase64String($env:CERTIFICATE))
          $password = ConvertTo-SecureString $env:PASSWORD -AsPlainText -Force
          $imported = Import-PfxCertificate $file -CertStoreLocation Cert:\CurrentUser\My -Password $password
          Remove-Item $file
          $own = $imported | Where-Object HasPrivateKey
          "WINDOWS_CERTIFICATE_THUMBPRINT=$($own.Thumbprint)" >> $env:GITHUB_ENV
      - name: Sign
        if: runner.os == 'Windows' && env.SIGNS_WINDOWS == 'true'
        run: scripts/package --no-build
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.os }}
          path: dist/*
          if-no-files-found: error

  install:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - uses: actions/download-artifact@v6
        with:
          name: ubuntu-24.04
          path: dist
      - name: Install the package and use it
        run: scripts/test-install deb dist/*.deb

  release:
    if: github.ref_type == 'tag'
    needs: [test, install]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - name: List the checksums, and sign the list
        env:
          KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
        run: |
          sha256sum -- *.deb *.dmg *.exe >SHA256SUMS
          if [[ -n $KEY ]]; then
            gpg --batch --import <<<"$KEY"
            gpg --batch --pinentry-mode loopback --passphrase-fd 0 --armor --detach-sign SHA256SUMS <<<"$PASSPHRASE"
          fi
      - name: Attach the installers
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh release view "$GITHUB_REF_NAME" >/dev/null || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" --clobber ./*
