/** The names that have a version suffix. The first group is the name without it. */
export const VERSIONED_NAME = /^(python|pip)[\d.]*$/;

/** Whether the file name `name` is `program`, as `pip3.13` is `pip`. */
export function isSameProgram(name: string, program: string): boolean {
  return name === program || name.replace(VERSIONED_NAME, "$1") === program.replace(VERSIONED_NAME, "$1");
}
