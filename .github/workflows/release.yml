# On a tag such as v0.2.0: executables with checksums on a GitHub release, and the package on JSR and npm.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  UNDERSTUDY_SANDBOX: "on"

jobs:
  macos-sandbox:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.9
      - run: deno install && deno task demo
      - run: deno test -A --no-check tests/e2e/{sandbox,isolation,workspace,secrets,run}_test.ts

  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.9
      - name: Check the tag against the version
        run: test "understudy ${GITHUB_REF_NAME#v}" = "$(deno run -A cli.ts --version)"
      - name: Set the sandbox up
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap strace
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: deno task test
      # .ci/run cannot build this binary, so it gets the whole end-to-end suite here.
      - run: deno task compile && UNDERSTUDY_BIN="$PWD/dist/understudy" deno task test:command
      - name: Compile for each system
        run: |
          mkdir release
          for target in {x86_64,aarch64}-unknown-linux-gnu {x86_64,aarch64}-apple-darwin x86_64-pc-windows-msvc; do
            rm -r dist
            deno task compile --target "$target"
            built=$(echo dist/understudy*)
            mv "$built" "release/understudy-$target${built#dist/understudy}"
          done
          cd release
          sha256sum understudy-* > SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release

  github:
    needs: [build, macos-sandbox]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: release
      - run: gh release create "$GITHUB_REF_NAME" release/* --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  jsr:
    needs: [build, macos-sandbox]
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.9
      - run: deno publish

  npm:
    needs: [build, macos-sandbox]
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      # npm signs in as a trusted publisher, with no token.
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - run: npm pkg set "repository=github:$GITHUB_REPOSITORY"
      - run: npm publish --access public
