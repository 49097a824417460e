// The runtime that we are on. The npm build has node/runtime.ts in place of this file.
export { runtime } from "./deno/runtime.ts";
