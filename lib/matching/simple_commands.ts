/** One program invocation in a shell command. */
export interface SimpleCommand {
  /** The program's name or path, unexpanded. */
  program: string;
  args: string[];
  /** The assignments, keywords and wrappers before it. */
  before: string[];
}

const HEREDOC = /<<-?[ \t]*(['"]?)(\w+)\1(.*)[^]*?(?:^\t*\2$|(?![^]))/gm;
const TOKEN = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()`'"\\])+|[;&|()`\n]/gs;
const PREFIX_WORD =
  /^(\w+=.*|-.*|[\d.]+[smh]?|[!{]|if|then|elif|else|do|while|until|env|exec|command|time|timeout|nice|nohup|xargs|sudo)$/s;

/** Finds the program invocations in `command`, without expansion. Ignores quoted text and here-document bodies. */
export function parseSimpleCommands(command: string): SimpleCommand[] {
  const wordLists: string[][] = [[]];
  for (const token of command.replace(HEREDOC, "$3").match(TOKEN) ?? []) {
    if (/^[;&|()`\n]$/.test(token)) wordLists.push([]);
    else wordLists.at(-1)!.push(token.replace(/['"]/g, ""));
  }
  return wordLists.flatMap((words) => {
    const start = words.findIndex((word) => !PREFIX_WORD.test(word));
    return start < 0 ? [] : { program: words[start], args: words.slice(start + 1), before: words.slice(0, start) };
  });
}
