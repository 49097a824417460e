import { getErrorMessage } from "../util/text.ts";
import { warn } from "./output.ts";

/** Runs `load`, and reports success or failure on stderr. */
export async function reload(path: string, fileKind: string, load: () => Promise<void>): Promise<void> {
  try {
    await load();
    warn(`understudy: reloaded ${path}`);
  } catch (error) {
    warn(`${getErrorMessage(error)}\nunderstudy: still serving the ${fileKind} from before this edit`);
  }
}
