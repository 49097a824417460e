/**
 * The `understudy` command on Deno. Run it with `--help`.
 *
 * @module
 */

// It imports nothing outright, so that a hook exits 2, and blocks the call, even if no other module can be loaded.
if (import.meta.main) {
  try {
    const { main } = await import("./lib/cli/main.ts");
    Deno.exit(await main(Deno.args));
  } catch (error) {
    console.error("understudy: cannot start: %s", String(error));
    Deno.exit(["hook", "mock"].includes(Deno.args[0]) ? 2 : 3);
  }
}
