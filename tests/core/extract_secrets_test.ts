import assert from "node:assert/strict";
import { assignIds, getHookName } from "../../lib/agents/inventory/ids.ts";
import { Redactor } from "../../lib/reporters/redactor.ts";
import { extractSecrets } from "../../lib/core/extract_secrets.ts";
import { truncate } from "../../lib/util/text.ts";
import { listHomeSecretFiles } from "../../lib/workspace/home_secrets.ts";
import { readFileSecrets } from "../../lib/workspace/workspace_secrets.ts";
import { folder } from "../support/folder.ts";

const SECRET = "4f9c1e7ab2d85c30e6a1";

Deno.test("extractSecrets finds the value in an assignment, option, header or URL", () => {
  for (
    const template of [
      "SLACK_TOKEN=% guard.sh",
      "Bash(PGPASSWORD=% psql *)",
      "Bash(deploy --token %:*)",
      "audit.sh --token=% --verbose",
      "audit.sh --password '%'",
      '["-y", "--api-key",\n  "%"]',
      'curl -H "Authorization: Bearer %" https://api.test',
      "curl -u admin:% https://api.test",
      "Authorization=Bearer %,x-team=platform",
      "x-team=platform,Authorization=Basic%20%",
      "X-Team: platform\nX-Api-Key: %",
      "https://api.test/mcp?team=platform&api_key=%&page=2",
      "https://api.test/mcp?key=%",
      '[url "https://oauth2:%@git.test/"]',
      "https://%@git.test/",
      "set -gx API_TOKEN %",
      "machine git.test login me password %",
      "machine git.test\n  login me\n  password %",
      "    oauth_token: %",
      "//registry.test/:_authToken=%",
      'curl -d "${API_TOKEN:-%}"',
    ]
  ) assert.deepEqual([...new Set(extractSecrets(template.replace(/%(?!20)/, SECRET)))], [SECRET], template);
  assert.deepEqual(extractSecrets("PGPASSWORD=sunshine psql"), ["sunshine"]);
  assert.deepEqual(extractSecrets("postgres://app:pw12@db.test"), ["app:pw12"]);
  assert.deepEqual(extractSecrets(`login ghp_${SECRET}`), [`ghp_${SECRET}`]);
});

Deno.test("extractSecrets ignores ordinary words, references, paths and placeholders", () => {
  for (
    const text of [
      "Check that the token expiration is documented. Password: required",
      "login --token required --auth external --key customer_id --password-stdin registry.test",
      "login --token --non-interactive",
      'curl -H "Authorization: Bearer $GITHUB_TOKEN" -u "$USER:${PASSWORD}" --token "$(cat token.txt)"',
      "API_TOKEN={env:API_TOKEN} API_KEY=<your-key-here> SECRET=your-secret PASSWORD=changeme TOKEN=xxxxxxxx",
      "SSH_KEY=~/.ssh/id_ed25519 GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/sa-2027.json TLS_KEY=certs/server.key",
      "GIT_AUTHOR_NAME=Alexandra AUTH_MODE=oauth-personal TOKEN_URL=https://auth.test/token MAX_TOKENS=128000",
      '{ "apiKeyHelper": "get-api-key", "env_key": "OPENAI_API_KEY", "matcher": "mcp__aws__getS3BucketPolicyStatus" }',
      "postgres://postgres:postgres@localhost ssh://git@git.test docker run -u 1000:1000",
      'echo "Enter password: "; read answer; echo "done"',
    ]
  ) assert.deepEqual(extractSecrets(text), [], text);
});

Deno.test("a secret is redacted at each truncation offset of its command", () => {
  const command = `audit.sh --token ${SECRET} --verbose`;
  const { redact } = new Redactor({ secret: extractSecrets(command)[0] });
  for (let length = 19; length < command.length; length++) assert.doesNotMatch(redact(truncate(command, length)), /4f/);
});

Deno.test("a component's id has no secret, and stays unique", () => {
  const rules = [SECRET, "Winter2027pass"].map((password) => ({
    ...{ kind: "rule", decision: "allow", scope: "workspace", path: "settings.json" },
    name: `Bash(PGPASSWORD=${password} psql *)`,
  }));
  assert.equal(assignIds(rules.slice(1))[0].id, "rule:allow:Bash(PGPASSWORD=[redacted] psql *)");
  assert.equal(new Set(assignIds(rules).map(({ id }) => id)).size, 2);
  const [name, rotatedName] = [SECRET, "Winter2027pass"].map((token) => getHookName(`TOKEN=${token} notify -q`, {}));
  assert.match(name, /^notify-[0-9a-f]{6}$/);
  assert.equal(rotatedName, name);
});

Deno.test("the startup and credential files of a home are searched", () => {
  const templates = {
    ".config/fish/config.fish": "set -gx API_TOKEN %\n",
    ".config/gh/hosts.yml": "git.test:\n  oauth_token: %\n",
    ".gitconfig": '[url "https://me:%@git.test/"]\n',
    ".git-credentials": "https://me:%@git.test\n",
    ".netrc": "machine git.test login me password %\n",
    ".pypirc": "\ufeff[pypi]\r\npassword = %\r\n",
    ".env": "DB_PASSWORD=two words#%  # comment\n",
    ".claude/settings.json": '{ "env": { "HEADERS": "X-Team: web\\nX-Api-Key: %" } }',
    ".codex/config.toml": 'pattern = [{ token = "docker-compose" }]\ncommand = "audit --token \\"%\\""',
  };
  const entries = Object.entries(templates).map(([path, text], index) => [path, text.replace("%", SECRET + index)]);
  using directory = folder(Object.fromEntries([...entries, ["notes.txt", `TOKEN=${SECRET}`]]));
  Deno.symlinkSync(directory.cwd, directory.path("cycle"));
  const secrets = new Set(listHomeSecretFiles(directory.cwd).flatMap((path) => readFileSecrets(path)));
  assert.deepEqual(secrets, new Set(entries.map((_, index) => `${index === 6 ? "two words#" : ""}${SECRET}${index}`)));
});
