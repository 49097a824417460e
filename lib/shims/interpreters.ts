// A mocked script stays unchanged. The shim on its interpreter finds it among the interpreter's arguments.
import { basename } from "node:path";

/** The command-line syntax of a family of interpreters. */
export interface Interpreter {
  /** Matches the file names of its executables. */
  executable: RegExp;
  /** Matches the file names of its scripts. */
  script?: RegExp;
  /** Matches an option after which no script runs: inline code, or a syntax check. */
  noScriptOption?: RegExp;
  /** Matches an option whose value is the next argument. */
  valueOption?: RegExp;
}

/** POSIX shells. */
export const SHELL: Interpreter = {
  executable: /^(|a|ba|da|k|z)sh$/,
  script: /\.(|ba|z)sh$/,
  noScriptOption: /^-[a-zA-Z]*[cn]/,
  valueOption: /^([-+][a-zA-Z]*[oO]|--rcfile|--init-file)$/,
};

/** Python. */
export const PYTHON: Interpreter = {
  executable: /^python[\d.]*t?$/,
  script: /\.py$/,
  noScriptOption: /^-[bBdEiIOPqRsSuvx]*c/,
  valueOption: /^-[bBdEiIOPqRsSuvx]*[WX]$/,
};

/** Matches Python's `-m`, after any flags, and captures a module name in the same argument. */
const PYTHON_MODULE_OPTION = /^-[bBdEiIOPqRsSuvx]*m(.*)/;

/** The Python modules that run a script or a module in their own process. */
const PYTHON_RUNNERS: Readonly<Record<string, { valueOption?: RegExp; moduleOption?: RegExp; subcommand?: string }>> = {
  cProfile: { valueOption: /^(-[os]|--outfile|--sort)$/, moduleOption: /^-m$/ },
  profile: { valueOption: /^(-[os]|--outfile|--sort)$/, moduleOption: /^-m$/ },
  pdb: { valueOption: /^(-c|--command)$/, moduleOption: /^-m$/ },
  trace: { valueOption: /^(-[a-zA-Z]*[fC]|--(file|coverdir|ignore-module|ignore-dir))$/, moduleOption: /^--module$/ },
  runpy: {},
  coverage: {
    valueOption: /^--(source|include|omit|rcfile|data-file|context|concurrency|debug)$/,
    moduleOption: /^(-m|--module)$/,
    subcommand: "run",
  },
};

/** `env` in a `#!` line. The kernel gives it the rest of that line as one argument, and then the script. */
export const ENV: Interpreter = { executable: /^env$/ };

/** Node.js. */
export const NODE: Interpreter = {
  executable: /^node(js)?$/,
  script: /\.[cm]?[jt]sx?$/,
  noScriptOption: /^(-[cep]|-pe|--(check|eval|print|run))(=|$)/,
  valueOption: /^(-[rC]|--(require|import|(experimental-)?loader|conditions|env-file(-if-exists)?|disable-warning))$/,
};

const INTERPRETERS: readonly Interpreter[] = [
  SHELL,
  PYTHON,
  NODE,
  { executable: /^(deno|bun)$/, script: NODE.script, noScriptOption: /^-e$/, valueOption: /^(-c|--config)$/ },
  { executable: /^perl[\d.]*$/, script: /\.pl$/, noScriptOption: /^-[a-z]*[ceE]$/, valueOption: /^-I$/ },
  { executable: /^ruby[\d.]*$/, script: /\.rb$/, noScriptOption: /^-[a-z]*[ce]$/, valueOption: /^-[Ir]$/ },
];

/** The file names of `INTERPRETERS`, without version suffixes. */
export const INTERPRETER_NAMES: readonly string[] = [
  ...["sh", "ash", "bash", "dash", "ksh", "zsh"],
  ...["python", "node", "nodejs", "deno", "bun", "perl", "ruby"],
];

/** The interpreter whose executable is at `path`. An unknown one has only the syntax that all share. */
export function getInterpreter(path: string): Interpreter {
  const name = basename(path);
  return INTERPRETERS.find(({ executable }) => executable.test(name)) ??
    { executable: new RegExp(`^${name.replace(/\W/g, "\\$&")}$`) };
}

/** The interpreters that the extension of the file `name` implies. */
export function listInterpretersByExtension(name: string): Interpreter[] {
  return INTERPRETERS.filter(({ script }) => script?.test(name));
}

/** The interpreter that a `#!` line at the start of `text` names. After `env`, it is a name to look up on PATH. */
export function parseShebang(text: string): string | undefined {
  const [program, ...args] = /^#!\s*(.*)/.exec(text)?.[1].trim().split(/\s+/) ?? [];
  return program && basename(program) === "env" ? args.find((arg) => !/^-|=/.test(arg)) : program;
}

/** The path of `env` and its one argument, if a `#!` line at the start of `text` names it. */
export function parseEnvShebang(text: string): { path: string; argument: string } | undefined {
  const [, path, argument] = /^#![ \t]*(\S*\/env)[ \t]+([^\n]*?)[ \t]*(\n|$)/.exec(text) ?? [];
  return path ? { path, argument } : undefined;
}

/** What an interpreter runs. */
export interface Script {
  /** The paths that it may have. */
  paths: string[];
  /** Its name, if it is a Python module. `python -m pip` is `pip`. */
  module?: string;
  /** If present, it runs only if this is the argument of `env` in its `#!` line. */
  envArgument?: string;
  args: string[];
}

/** The script that `interpreter` runs when it gets `args`, and the file at `stdinPath` as its stdin. */
export function findScript(interpreter: Interpreter, args: readonly string[], stdinPath?: string): Script | undefined {
  if (interpreter === ENV) return { paths: args.slice(1, 2), envArgument: args[0], args: args.slice(2) };
  const hasSubcommands = ![SHELL, PYTHON, NODE].includes(interpreter);
  let index = 0;
  for (; index < args.length; index++) {
    const [arg, ...rest] = args.slice(index);
    if (interpreter.noScriptOption?.test(arg)) return undefined;
    if (arg === "-" || interpreter === SHELL && /^-[a-z]*s/.test(arg)) break;
    const module = interpreter === PYTHON ? PYTHON_MODULE_OPTION.exec(arg)?.[1] : undefined;
    if (module !== undefined) return createModuleScript(module ? [module, ...rest] : rest);
    if (interpreter.valueOption?.test(arg)) index++;
    else if (!/^[-+]/.test(arg) && !(hasSubcommands && arg === "run")) {
      return { paths: interpreter === NODE ? [arg, `${arg}.js`] : [arg], args: rest };
    }
  }
  return stdinPath ? { paths: [stdinPath], args: args.slice(index + 1) } : undefined;
}

/** The result of `findScript`, followed by each script that a Python runner such as `cProfile` runs in turn. */
export function listScripts(interpreter: Interpreter, args: readonly string[], stdinPath?: string): Script[] {
  const scripts: Script[] = [];
  let script = findScript(interpreter, args, stdinPath);
  for (; script; script = interpreter === PYTHON ? findNestedScript(script) : undefined) scripts.push(script);
  return scripts;
}

function findNestedScript({ module, paths, args }: Script): Script | undefined {
  const name = module ?? basename(paths[0]);
  // Of the runners, only `coverage` has an executable.
  if (!Object.hasOwn(PYTHON_RUNNERS, name) || !module && name !== "coverage") return undefined;
  const { valueOption, moduleOption, subcommand } = PYTHON_RUNNERS[name];
  if (subcommand && args[0] !== subcommand) return undefined;
  let isModule = !moduleOption;
  for (let index = subcommand ? 1 : 0; index < args.length; index++) {
    if (moduleOption?.test(args[index])) isModule = true;
    else if (valueOption?.test(args[index])) index++;
    else if (!args[index].startsWith("-")) {
      return isModule ? createModuleScript(args.slice(index)) : { paths: [args[index]], args: args.slice(index + 1) };
    }
  }
}

function createModuleScript([module, ...args]: readonly string[]): Script | undefined {
  if (!module) return undefined;
  return { paths: [`${module.replaceAll(".", "/")}.py`], module: module.replace(/\.__main__$/, ""), args };
}
