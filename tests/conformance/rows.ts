import { jsonLines } from "../support/folder.ts";

/** Reads the rows of `NAME.jsonl`. */
export const readRows = (name) => jsonLines(Deno.readTextFileSync(new URL(`${name}.jsonl`, import.meta.url)));
