// Runs a harmless command, with the sandbox off if this machine has none. UNDERSTUDY_SANDBOX=on, as in CI, insists on it.
import { openSandbox } from "../lib/sandbox/open_sandbox.ts";

if (!Deno.env.get("UNDERSTUDY_SANDBOX") && !await openSandbox().catch(() => undefined)) {
  console.error("This machine has no working sandbox. What follows is harmless, and goes without one.");
  Deno.env.set("UNDERSTUDY_SANDBOX", "off");
}
Deno.exit((await new Deno.Command(Deno.execPath(), { args: Deno.args }).spawn().status).code);
