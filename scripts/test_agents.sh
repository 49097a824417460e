#!/usr/bin/env bash
# Runs tests/agents on pinned copies of the real agent CLIs (about 2 GB, installed once), with an emptied environment
# and, where the kernel allows it, no network but loopback. Arguments go to `deno test`. Without arguments, the
# README's case also runs on dist/understudy, if that is built.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(@anthropic-ai/claude-code@2.1.359 @openai/codex@0.182.0 @google/gemini-cli@0.72.0 opencode-ai@1.19.6
  @qwen-code/qwen-code@0.35.1 @github/copilot@1.0.102 @earendil-works/pi-coding-agent@1.12.0
  @modelcontextprotocol/server-memory@2026.8.31 @modelcontextprotocol/conformance@0.2.0-alpha.12)
agents=${XDG_CACHE_HOME:-$HOME/.cache}/understudy-build/agents
if [[ $(cat "$agents/installed" 2>/dev/null) != "${packages[*]}" ]]; then
  mkdir -p "$agents"
  echo '{"private":true}' >"$agents/package.json"
  (cd "$agents" && npm install --no-audit --no-fund --loglevel=error "${packages[@]}")
  echo "${packages[*]}" >"$agents/installed"
fi
node=$(dirname "$(command -v node)")
deno install --quiet
deno=$(deno eval 'console.log(Deno.execPath())')
deno_dir=$(deno info --json | deno eval 'console.log((await new Response(Deno.stdin.readable).json()).denoDir)')

offline=()
for flags in -n -rn; do
  if unshare $flags ip link set lo up 2>/dev/null; then
    offline=(unshare "$flags" sh -c 'ip link set lo up && exec "$@"' sh)
    break
  fi
done
if ((${#offline[@]} == 0)); then
  echo "cannot make a network namespace (it needs unshare and ip), so the agents are not cut off from the network" >&2
  [[ -z ${CI:-} ]] || exit 1
fi

# Agents spend much of a test waiting, so more files than cores run at a time.
jobs=$(($(getconf _NPROCESSORS_ONLN) + 2))
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
run_tests() {
  ${offline[@]+"${offline[@]}"} env -i HOME="$home" DENO_DIR="$deno_dir" DENO_NO_UPDATE_CHECK=1 NO_COLOR=1 \
    DENO_JOBS="$jobs" PATH="$agents/node_modules/.bin:$node:/usr/bin:/bin" \
    PINNED_AGENTS="$agents/node_modules/.bin" UNDERSTUDY_BIN="$1" \
    "$deno" test -A --no-check --quiet --parallel "${@:2}" tests/agents
}

echo "Testing the source"
run_tests "" "$@"

if (($# == 0)) && [[ -x dist/understudy ]]; then
  echo "Testing dist/understudy"
  run_tests "$PWD/dist/understudy" --filter '/^README|the deploy example/' | tee "$home/log"
  # A filter that matches no test would pass.
  grep -qE '^ok \| [1-9]' "$home/log"
fi
