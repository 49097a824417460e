// MCP's own conformance suite, which `deno task test:agents` installs. It also fails on a stale expected failure.
import assert from "node:assert/strict";
import { assertExit, exec, ROOT, serve } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const HERE = `${ROOT}tests/agents/conformance`;

for (const version of ["2025-11-25", "2026-07-28"]) {
  Deno.test(`a fake passes the conformance scenarios of ${version} that a file can express`, async () => {
    using dir = folder();
    await using server = await serve(["--mcp", `${HERE}/fake.yaml`]);
    const options = ["--requirements", version, "--expected-failures", `${HERE}/expected-${version}.yaml`];
    const ran = await exec(["conformance", "server", "--url", `${server.url}/mcp`, ...options], dir);
    assertExit(ran);
    for (const scenario of ["tools-call-image", "resources-templates-read", "prompts-get-with-args"]) {
      assert.match(ran.stdout, new RegExp(`✓ ${scenario}: [1-9]`));
    }
  });
}
