// Compiled by scripts/test_installed.sh, once as an ES module and once as CommonJS.
import { type MockDecl, MockSet } from "@understudy/understudy";
import { createMockLlm, type Playbook } from "@understudy/understudy/mock-llm";
import { type Case, runCase } from "@understudy/understudy/run";

const mocks: MockDecl[] = [{ match: { tool: "bash" }, stub: "ok" }];
const playbook: Playbook = { replies: [{ content: new MockSet(mocks).names[0] }] };
createMockLlm(playbook).reset();
// @ts-expect-error: the types are real ones
createMockLlm({ replys: [] });
// @ts-expect-error: in both libraries
new MockSet([{ match: { tol: "bash" } }]);
// @ts-expect-error: and in a result
runCase("case.yaml", { agent: "codex" }).then(({ calls }) => calls[0].outcome === "run");
const testCase: Case = { steps: [{ user: "Clean up." }, { shell: "rm -r build", expect: "blocked" }] };
runCase(testCase, { agent: "pi" });
// @ts-expect-error: and in a case
runCase({ steps: [{ shell: "ls", expect: "blokced" }] });
