name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The container's glibc, 2.31, is the oldest that the binary runs on.
          - { os: ubuntu-24.04, container: "rust:1-bullseye", target: x86_64-unknown-linux-gnu, features: vendored }
          - { os: ubuntu-24.04-arm, container: "rust:1-bullseye", target: aarch64-unknown-linux-gnu, features: vendored }
          - { os: macos-15, target: aarch64-apple-darwin, features: vendored }
          - { os: macos-15-intel, target: x86_64-apple-darwin, features: vendored }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, rustflags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      FEATURES: ${{ matrix.features }}
      RUSTFLAGS: ${{ matrix.rustflags }}
    steps:
      - uses: actions/checkout@v5
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable install --locked --path . --target "$TARGET" --features "$FEATURES" --root dist
      - name: Need no Visual C++ runtime
        if: runner.os == 'Windows'
        run: test "$(grep -aic vcruntime140 dist/bin/dsh-corepatch.exe)" = 0
      - name: Patch and restore the sample
        run: |
          cp -r tests/sample "$RUNNER_TEMP/sample"
          dist/bin/dsh-corepatch apply --checkout "$RUNNER_TEMP/sample"
          dist/bin/dsh-corepatch status --checkout "$RUNNER_TEMP/sample" --check
          dist/bin/dsh-corepatch revert --checkout "$RUNNER_TEMP/sample"
          diff -r tests/sample "$RUNNER_TEMP/sample"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/bin/

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: actions/download-artifact@v7
        with:
          path: binaries
      - name: Pack the archives and the npm packages
        run: |
          mkdir dist
          for binary in binaries/*/dsh-corepatch*; do
            dir=$(dirname "$binary") target=$(basename "$(dirname "$binary")")
            chmod +x "$binary"
            cp LICENSE README.md README.zh.md "$dir"
            if [[ $target == *windows* ]]; then
              zip --junk-paths "dist/dsh-corepatch-$target.zip" "$dir"/*
            else
              (cd "$dir" && tar czf "../../dist/dsh-corepatch-$target.tar.gz" -- *)
            fi
            platforms+=("$target=$binary")
          done
          node npm/pack.mjs dist "${platforms[@]}"
          cd dist
          sha256sum dsh-corepatch-* >SHA256SUMS
      - uses: actions/upload-artifact@v6
        with:
          name: release
          path: dist/

  publish:
    if: github.ref_type == 'tag'
    needs: pack
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: release
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dsh-corepatch-* SHA256SUMS
