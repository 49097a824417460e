#!/usr/bin/env bash
# Builds dist/understudy from a bundle, which starts faster and leaves the tests' packages out.
# Usage: compile.sh [--target TRIPLE]   with today's Deno, which downloads its runtime
#        compile.sh --offline           with Deno 1.41.0, the last on conda-forge that is its own compile base
set -euo pipefail
cd "$(dirname "$0")/.."

deno task --quiet bundle
entry=dist/bundle/cli.js

if [[ ${1:-} == --offline ]]; then
  shift
  base=${XDG_CACHE_HOME:-$HOME/.cache}/understudy-build/deno-1.41.0
  if [[ ! -x $base/bin/deno ]]; then
    command -v micromamba >/dev/null || { echo "compile:offline needs micromamba on PATH" >&2; exit 1; }
    micromamba create -y -q -p "$base" -c conda-forge deno=1.41.0
  fi
  compile=(env DENO_TLS_CA_STORE=system DENO_NO_UPDATE_CHECK=1 DENORT_BIN="$base/bin/deno" "$base/bin/deno" compile --unstable-fs)
  # The polyfills go into the entry itself, because cli.js runs only as the main module.
  entry=dist/bundle/offline.js
  { cat scripts/offline_polyfills.js; sed '1{/^#!/d;}' dist/bundle/cli.js; } >"$entry"
else
  compile=(deno compile)
fi
rm -f dist/understudy dist/understudy.exe
"${compile[@]}" --quiet --no-config --no-lock --no-check --v8-flags=--expose-gc -A -o dist/understudy "$@" "$entry"
ls dist/understudy*
