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
          - { runner: ubuntu-24.04, platform: linux-x86_64, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, platform: linux-aarch64, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, platform: macos-x86_64, target: x86_64-apple-darwin }
          - { runner: macos-15, platform: macos-aarch64, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" && rustup default 1.95
      - run: |
          cargo build --profile agent --locked -p edge-agent --features small --target "$TARGET"
          cp "target/$TARGET/agent/edge-agent" "edge-agent-$PLATFORM"
      - uses: actions/upload-artifact@v6
        with:
          name: agent-${{ matrix.platform }}
          path: edge-agent-${{ matrix.platform }}

  archive:
    needs: agent
    strategy:
      matrix:
        include:
          # The container's C library is older than the runner's, so the programs run on more hosts.
          - { runner: ubuntu-24.04, platform: linux-x86_64, container: "rust:1.95-bullseye" }
          - { runner: ubuntu-24.04-arm, platform: linux-aarch64, container: "rust:1.95-bullseye" }
          - { runner: macos-15, platform: macos-aarch64 }
          - { runner: macos-15, platform: macos-x86_64, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          pattern: agent-*
          merge-multiple: true
          path: dist/agents
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - if: matrix.target
        run: rustup target add "$TARGET" && sudo softwareupdate --install-rosetta --agree-to-license
      - run: deploy/check-archive.sh "$(deploy/archive.sh)"
      - uses: actions/upload-artifact@v6
        with:
          name: archive-${{ matrix.platform }}
          path: dist/*.tar.gz

  publish:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: |
          sha256sum -- *.tar.gz edge-agent-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *.tar.gz edge-agent-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
