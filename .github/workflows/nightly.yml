# The example plugin's suite on the latest Claude Code, through this repository's own action.
name: nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  example:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          agents: claude-code@latest
          working-directory: examples/plugin
