/** Removes what agents add or change when they quote `command` for a shell. Gemini CLI drops a leading `sh -c`. */
export function normalizeCommand(command: string): string {
  return command.replace(/^\s*(\S*\/)?(ba|z)?sh\s+-c\s/, "").replace(/[\s'"\\]|<\s*\/dev\/null/g, "");
}
