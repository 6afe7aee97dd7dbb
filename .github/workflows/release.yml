name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  # Every archive carries all four agents, so that any deck can set up any host.
  agent:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, platform: linux-x86_64, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-22.04-arm, platform: linux-aarch64, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, platform: macos-x86_64, target: x86_64-apple-darwin }
          - { runner: macos-15, platform: macos-aarch64, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" && rustup default 1.95
      - run: |
          cargo build --release --locked -p edge-agent --target "$TARGET"
          cp "target/$TARGET/release/edge-agent" "edge-agent-$PLATFORM"
      - uses: actions/upload-artifact@v4
        with:
          name: agent-${{ matrix.platform }}
          path: edge-agent-${{ matrix.platform }}

  archive:
    needs: agent
    strategy:
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: agent-*
          merge-multiple: true
          path: dist/agents
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: deploy/check-archive.sh "$(deploy/archive.sh)"
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.runner }}
          path: dist/*.tar.gz

  publish:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: archive-*
          merge-multiple: true
      - run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
