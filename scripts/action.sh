#!/usr/bin/env bash
# The steps of action.yml: `install`, then `run`. The action's inputs come as AGENTS and CASES.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
tools=$RUNNER_TEMP/understudy

refuse() {
  echo "understudy: $1" >&2
  exit 2
}

declare -A package=([claude-code]=@anthropic-ai/claude-code [codex]=@openai/codex [gemini]=@google/gemini-cli
  [opencode]=opencode-ai [qwen]=@qwen-code/qwen-code [copilot]=@github/copilot [pi]=@earendil-works/pi-coding-agent)
read -ra wanted <<<"$(tr ',\r\n' '   ' <<<"$AGENTS")"
((${#wanted[@]} > 0)) || refuse "agents is empty"
packages=() options=()
for agent in "${wanted[@]}"; do
  [[ $agent =~ ^([a-z-]+)(@([A-Za-z0-9][A-Za-z0-9.+-]*))?$ && -n ${package[${BASH_REMATCH[1]}]:-} ]] ||
    refuse "agents holds $agent: expected NAME or NAME@VERSION, with one of ${!package[*]}"
  [[ " ${options[*]} " != *" ${BASH_REMATCH[1]} "* ]] || refuse "agents names ${BASH_REMATCH[1]} twice: use a matrix"
  packages+=("${package[${BASH_REMATCH[1]}]}@${BASH_REMATCH[3]:-latest}")
  options+=(--agent "${BASH_REMATCH[1]}")
done

if [[ $1 == install ]]; then
  [[ $(uname) == Linux ]] || refuse "this action needs an Ubuntu runner"
  as_root=()
  ((EUID == 0)) || as_root=(sudo)
  if ! { command -v bwrap && command -v rg && command -v socat; } >/dev/null; then
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq bubblewrap ripgrep socat
  fi
  # Ubuntu lets only programs with an AppArmor profile make user namespaces. A runner that is kept is its owner's to change.
  restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
  if [[ ${RUNNER_ENVIRONMENT:-} == github-hosted && -e $restriction ]]; then
    "${as_root[@]}" sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
  fi
  mkdir -p "$tools"
  (cd "$root" && npm pack --loglevel=error --pack-destination "$tools")
  cd "$tools"
  echo '{"private":true}' >package.json
  npm install --no-audit --no-fund --loglevel=error ./understudy-*.tgz "${packages[@]}"
  echo "$tools/node_modules/.bin" >>"$GITHUB_PATH"
else
  mapfile -t cases < <(sed -E 's/^\s+|\s+$//g; /^$/d; s|^-|./-|' <<<"${CASES:-}")
  for ending in html xml json; do options+=(--report "$tools/report/report.$ending"); done
  PATH=$tools/node_modules/.bin:$PATH exec understudy run "${cases[@]}" "${options[@]}"
fi
