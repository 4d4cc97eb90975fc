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
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu, features: vendored }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu, features: vendored }
          - { os: macos-14, target: aarch64-apple-darwin, features: vendored }
          - { os: macos-14, target: x86_64-apple-darwin, features: vendored }
          - { os: windows-2022, target: x86_64-pc-windows-msvc, features: "" }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      FEATURES: ${{ matrix.features }}
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable install --locked --path . --target "$TARGET" --features "$FEATURES" --root dist
      - name: Patch and restore the sample
        if: matrix.target != 'x86_64-apple-darwin'
        run: |
          dist/bin/dsh-corepatch apply --repo . --rev HEAD --out "$RUNNER_TEMP/patched"
          dist/bin/dsh-corepatch apply --checkout tests/sample
          dist/bin/dsh-corepatch status --checkout tests/sample --check
          dist/bin/dsh-corepatch revert --checkout tests/sample
          test -z "$(git status --porcelain tests)"
      - name: Pack
        run: |
          cp LICENSE README.md README.zh.md dist/bin
          cd dist/bin
          if [[ $TARGET == *windows* ]]; then
            7z a "../dsh-corepatch-$TARGET.zip" .
          else
            tar czf "../dsh-corepatch-$TARGET.tar.gz" -- *
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/dsh-corepatch-*

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum dsh-corepatch-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dsh-corepatch-* SHA256SUMS
