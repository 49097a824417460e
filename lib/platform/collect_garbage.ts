import { runtime } from "./runtime.ts";

let collector: Promise<() => void> | undefined;

/** Forces a garbage collection. Otherwise V8 lets about a gigabyte of large strings accumulate first. */
export async function collectGarbage(): Promise<void> {
  (await (collector ??= findCollector()))();
}

/** The executable is built with `--expose-gc`. Elsewhere, only contexts created after setting that flag have `gc`. */
async function findCollector(): Promise<() => void> {
  const { gc } = globalThis as { gc?(): void };
  if (gc) return gc;
  const [v8, vm] = await runtime.engine();
  v8.setFlagsFromString("--expose-gc");
  return vm.runInNewContext("gc");
}
