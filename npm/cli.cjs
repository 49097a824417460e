#!/usr/bin/env node
// The `understudy` command on Node. A hook exits 2, and blocks the call, even if the bundle cannot be loaded.
const process = require("node:process");

if (require.main === module) {
  const words = process.argv.slice(2);
  try {
    // Beside the code, since a shared temporary folder is open to others. Where it cannot be written, Node does without.
    require("node:module").enableCompileCache(`${__dirname}/../dist/npm/.cache`);
    require("../dist/npm/cjs/main.js").main(words).then(process.exit);
  } catch (error) {
    console.error("understudy: cannot start: %s", String(error));
    process.exit(["hook", "mock"].includes(words[0]) ? 2 : 3);
  }
}
