name: The newest Firstmate and agents

on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  doctor:
    runs-on: ubuntu-24.04
    env:
      FIRSTMATE_ROOT: ${{ github.workspace }}/firstmate
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: kunchenguid/firstmate
          path: firstmate
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install -y tmux jq && npm install --global tasks-axi
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: deck doctor on the bare checkout
        run: FM_HOME="$FIRSTMATE_ROOT" cargo run --locked -- doctor
      - name: deck doctor and two answers on a home with a row in every section
        run: cargo build --locked && cargo test --workspace --locked --features fleet-tests/real-firstmate --test real_firstmate

  agents:
    runs-on: ubuntu-24.04
    env:
      AGENTS: "@anthropic-ai/claude-code@latest @openai/codex@latest @mariozechner/pi-coding-agent@npm:@earendil-works/pi-coding-agent@latest"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: sudo apt-get update && sudo apt-get install -y tmux jq lsof
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: tests/agents/run --test-threads 4
