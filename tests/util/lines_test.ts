import assert from "node:assert/strict";
import { LineSplitter, splitLines } from "../../lib/util/lines.ts";

Deno.test("lines do not depend on chunk boundaries", () => {
  const text = "a\n\nbc\r\nd";
  for (let index = 0; index <= text.length; index++) {
    assert.deepEqual([...splitLines([text.slice(0, index), text.slice(index)])], text.split("\n"));
  }
});

Deno.test("an overlong line is reported once, before it ends, and discarded", () => {
  let overflowCount = 0;
  const splitter = new LineSplitter(3, () => overflowCount++);
  assert.deepEqual([splitter.push("abc\nabcd"), overflowCount], [["abc"], 1]);
  assert.deepEqual([splitter.push("efgh\nx\ny"), splitter.flush(), overflowCount], [["x"], ["y"], 1]);
});
