#!/usr/bin/env bash
# Proves, outside the checkout, each way in which people get Understudy. It needs dist/understudy, and tests what
# is committed.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
deno=$(deno eval 'console.log(Deno.execPath())')
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT

echo "The binary, alone in an empty directory, with an empty environment"
mkdir "$work/binary"
cp dist/understudy "$work/binary"
cd "$work/binary"
echo "- { match: { pattern: 'rm\s' }, deny: not in tests }" >mocks.yaml
echo '{"tool_name":"Bash","tool_input":{"command":"rm x"}}' | env -i ./understudy hook codex --mocks mocks.yaml | grep -F 'not in tests'
env -i ./understudy --internal-mock-llm addr.txt spawn-churn &
server=$!
for _ in {1..200}; do [[ -f addr.txt ]] || sleep 0.05; done
curl -sS --noproxy '*' "http://$(cat addr.txt)/v1/chat/completions" -d '{"model":"m","messages":[{"role":"user","content":"Go"}]}' |
  grep -oF subagent.spawn

echo "A fresh clone, running the README's first two commands"
git clone --quiet "$root" "$work/clone"
cd "$work/clone"
mapfile -t commands < <(grep -oE '^npx -y deno@[0-9.]+ task \w+' README.md | head -2)
((${#commands[@]} == 2))
# .ci/run has run the whole suite. The filter reaches only the end-to-end tests, whose modules are still all loaded.
commands[1]+=" --filter smoke:"
for command in "${commands[@]}"; do
  DENO_DIR=$work/cache $command >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
  summary=$(grep -E '[0-9] passed' "$work/log" | tail -1)
  echo "$command: $summary"
  [[ $summary =~ [1-9][0-9]*\ passed ]]
done

echo "The same clone, with nothing but what deno cache fetched"
DENO_DIR=$work/cached deno cache --quiet cli.ts
DENO_DIR=$work/cached deno run -A --cached-only cli.ts validate examples/demo/case.yaml

run_case() {
  cp -r "$root/examples/demo" .
  "$@" run demo/case.yaml -- "$deno" run -A --config "$work/clone/deno.json" "$work/clone/examples/demo/agent.ts"
}
install() {
  mkdir "$work/$1" && cd "$work/$1"
  echo '{"private":true}' >package.json
  npm install --no-audit --no-fund --loglevel=error "${@:2}"
}

echo "The same clone, running a case in another directory"
mkdir "$work/elsewhere" && cd "$work/elsewhere"
run_case "$deno" run -A "$work/clone/cli.ts"

echo "The git URL, installed with npm"
install git "git+file://$work/clone"
run_case npx --no understudy

echo "A hook whose bundle is missing"
rm node_modules/@understudy/understudy/dist/npm/cjs/main.js
status=0
node_modules/.bin/understudy hook goose </dev/null 2>/dev/null || status=$?
((status == 2))

echo "The packed tarball, installed with npm"
cd "$work/clone"
npm pack --loglevel=error --pack-destination "$work"
install tarball "$work"/understudy-*.tgz vitest@5 jest@30 openai@7 typescript@7 @types/node@26
run_case npx --no understudy
cp "$root"/tests/installed/*.test.* .
npx --no vitest run vitest.test.mjs
npx --no jest jest.test.cjs
for extension in mts cts ts; do cp "$root/tests/installed/types.ts" "types.$extension"; done
npx --no -- tsc --noEmit --strict --module nodenext types.mts types.cts
npx --no -- tsc --noEmit --strict --target es2022 --module commonjs types.ts

echo "The GitHub Action's steps, from a copy with no repository, as a runner has it"
mkdir "$work/action" && git -C "$work/clone" archive HEAD | tar -x -C "$work/action"
RUNNER_TEMP=$work/runner GITHUB_PATH=$work/path AGENTS=claude-code@2.1.359 bash "$work/action/scripts/action.sh" install
cd "$work/action/examples/plugin"
unshare -rn sh -c 'ip link set lo up && exec env -i "$@"' sh HOME="$work/runner/home" RUNNER_TEMP="$work/runner" \
  PATH="$(dirname "$(command -v node)"):/usr/bin:/bin" AGENTS=claude-code bash "$work/action/scripts/action.sh" run
grep -oF '"agent_version":"2.1.359"' "$work/runner/understudy/report/report.json" | uniq

echo "The docs' examples for Vitest, pytest and CI"
cd "$root"
python=${XDG_CACHE_HOME:-$HOME/.cache}/understudy-build/python
[[ -x $python/bin/pytest ]] || micromamba create -y -q -p "$python" -c conda-forge python pytest openai anthropic
lint=${python%/*}/lint
[[ -x $lint/bin/actionlint ]] || micromamba create -y -q -p "$lint" -c conda-forge actionlint shellcheck
PATH=$python/bin:$PATH:$lint/bin TMPDIR=$work/tarball UNDERSTUDY_BIN=$work/tarball/node_modules/.bin/understudy \
  deno test -A --no-check --quiet tests/installed/docs_test.ts

echo "The end-to-end and conformance tests, on that command"
UNDERSTUDY_BIN=$work/tarball/node_modules/.bin/understudy deno task --quiet test:command
