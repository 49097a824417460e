import { formatSuggestion } from "../util/suggest.ts";
import { quote } from "../util/text.ts";
import { throwUsageError } from "../core/usage_error.ts";

/** One command of the CLI. */
export interface Command {
  help: string;
  /** A `list` may be given more than once, and a `flag` takes no value. */
  options: Record<string, "value" | "list" | "flag">;
  /** The minimum and maximum number of positional arguments, and the name of the first. */
  operands: [least: number, most: number, name: string];
  /** What follows `--` is a command line, and not more operands. */
  takesCommand?: boolean;
  /** Returns the exit status. */
  run(args: Arguments): Promise<number> | number;
}

/** A parsed command line. `parseArgs` is not used: importing `node:util` adds 8 ms to each hook call on Deno. */
export class Arguments {
  readonly operands: string[] = [];
  command?: string[];
  help = false;
  readonly #values = new Map<string, string[]>();

  constructor({ options, operands: [min, max, operandName], takesCommand }: Command, argv: readonly string[]) {
    for (let i = 0; i < argv.length; i++) {
      const argument = argv[i];
      if (argument === "--help" || argument === "-h") {
        this.help = true;
        return;
      } else if (argument === "--") {
        if (takesCommand) this.command = argv.slice(i + 1);
        else this.operands.push(...argv.slice(i + 1));
        break;
      } else if (argument.startsWith("-") && argument !== "-") {
        const [, flag, inlineValue] = /^([^=]*)(?:=(.*))?$/s.exec(argument)!;
        const kind = flag.startsWith("--") && Object.hasOwn(options, flag.slice(2))
          ? options[flag.slice(2)]
          : undefined;
        if (!kind) {
          const valid = [...Object.keys(options), "help"].map((name) => `--${name}`);
          throwUsageError(`unknown option ${quote(flag)}: ${formatSuggestion(flag, valid)}`);
        }
        if (kind === "flag" && inlineValue !== undefined) throwUsageError(`${flag} takes no value`);
        const value = kind === "flag" ? "true" : inlineValue ?? (argv[i + 1]?.startsWith("--") ? undefined : argv[++i]);
        if (!value) throwUsageError(`${flag} needs a value`);
        if (kind === "value" && this.has(flag.slice(2))) throwUsageError(`${flag} is given twice`);
        this.#values.set(flag.slice(2), [...this.getList(flag.slice(2)), value]);
      } else this.operands.push(argument);
    }
    if (this.operands.length < min) throwUsageError(`${operandName} is missing: see --help`);
    if (this.operands.length > max) throwUsageError(`unexpected argument ${quote(this.operands[max])}: see --help`);
  }

  has(name: string): boolean {
    return this.#values.has(name);
  }

  getValue(name: string): string | undefined {
    return this.#values.get(name)?.[0];
  }

  getList(name: string): string[] {
    return this.#values.get(name) ?? [];
  }

  /** Parses an option as a number from `min` to `max`. It must be an integer if `min` is. */
  getNumber(name: string, min: number, max: number): number | undefined {
    const text = this.getValue(name);
    if (text === undefined) return undefined;
    const isInteger = Number.isInteger(min);
    if ((isInteger ? /^\d+$/ : /^\d*\.?\d+$/).test(text) && +text >= min && +text <= max) return +text;
    throwUsageError(`--${name} is ${quote(text)}: expected a ${isInteger ? "whole " : ""}number from ${min} to ${max}`);
  }

  /** Throws a usage error if one of `names` is given without `required`. */
  requireOption(required: string, ...names: string[]): void {
    for (const name of names) {
      if (this.has(name) && !this.has(required)) throwUsageError(`--${name} needs --${required}`);
    }
  }
}
