// A shim in a nested sandbox that has its own /proc, which the agents' sandboxes have for every user but root.
import assert from "node:assert/strict";
import { findOrigin, locateProcess, parseRegistrations, readAncestry } from "../../lib/shims/ancestry.ts";
import { SANDBOXED, start, until } from "../support/cli.ts";

const REPORT = 'read -r stat </proc/self/stat; echo "$0 $stat"; read -r _ <&3';

Deno.test(
  "a nested process is found in the outer /proc, and is a tool's if its shell registered or it is an orphan",
  { ignore: !SANDBOXED || Deno.build.os !== "linux" },
  async () => {
    const script = `mkfifo /dev/idle; exec 3<>/dev/idle
      sh -c "$1" helper &
      sh -c 'read -r stat </proc/self/stat; echo "tool $stat"; sh -c "$0" child; :' "$1" &
      (sh -c "$1" orphan &)
      echo detached; wait`;
    const sandbox = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-user --unshare-pid --die-with-parent";
    await using child = start([...sandbox.split(" "), "sh", "-c", script, "sh", REPORT]);
    await until(() => child.stdout.split("\n").length > 5);
    const agent = { procDirectory: "/proc", pid: Deno.pid };
    const context = {
      shell: { toolVariable: "UNDERSTUDY_TEST_TOOL" },
      registrations: parseRegistrations(child.stdout),
      isOwnScript: () => false,
      stubProcesses: new Set(),
    };
    const origins = ["helper", "child", "orphan"].map((name) => {
      const stat = new RegExp(`^${name} (.*)`, "m").exec(child.stdout)[1];
      const ancestry = readAncestry(locateProcess(stat, agent), parseInt(stat), agent);
      assert.equal(ancestry.processes[0].args.at(-1), name);
      return findOrigin(ancestry, { args: [], marks: { isInToolShell: false }, isShell: false }, context);
    });
    assert.deepEqual(origins, ["agent", "tool", "tool"]);
  },
);
