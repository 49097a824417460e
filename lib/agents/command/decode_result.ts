import { getString } from "../hook/codec.ts";
import { parseExitCode, type ResultEvidence, type ToolOutput } from "../tool_output.ts";

/** The format of the user's own agent is unknown, so only its post-tool event can give the tool's own output. */
export function decodeResult({ text, response }: ResultEvidence): ToolOutput {
  const output = getString(response, "output");
  return {
    text: output ?? text,
    exitCode: parseExitCode(response.exit_code),
    isTruncated: output !== undefined && !text.includes(output),
  };
}
