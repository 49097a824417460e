import { stripControlCharacters } from "../../util/text.ts";

/** HTML that we wrote. Anything else that goes into a page is text. */
export class Markup {
  constructor(readonly source: string) {}
}

/** What a template may hold. `false` and `undefined` stand for nothing. */
export type Content = Markup | string | number | false | undefined | readonly Content[];

/** Fills a template, and escapes all that is not `Markup`. Attributes must be in double quotes. */
export function markup(template: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(template.reduce((source, next, i) => source + renderContent(contents[i - 1]) + next));
}

function renderContent(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === "object") return content.map(renderContent).join("");
  if (content === false || content === undefined) return "";
  return stripControlCharacters(String(content)).replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
}
