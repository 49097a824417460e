import assert from "node:assert/strict";
import { classifySecretName, isSecretHeaderName, isSecretName } from "../../lib/util/secret_names.ts";

Deno.test("each source of names has its own threshold for a secret", () => {
  const rows = [
    [isSecretName, ["GITHUB_PAT", "--api-key", "DB_PASSWD"], ["PWD", "SSH_AUTH_SOCK", "PATH"]],
    [isSecretHeaderName, ["proxy-authorization", "x-goog-api-key"], ["idempotency-key", "user-agent"]],
    [(name) => classifySecretName(name) !== undefined, ["DB_PWD", "SECRET_BASE", "SENTRY_DSN", "PAT", "GH_PAT"], [
      "PATH",
      "PORT",
    ]],
  ];
  for (const [isSecret, secret, ordinary] of rows) assert.deepEqual([...secret, ...ordinary].filter(isSecret), secret);
});
