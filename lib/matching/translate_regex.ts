const CLASSES: Record<string, string> = {
  d: "\\p{Nd}",
  s: "\\p{White_Space}",
  w: "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\x{200C}\\x{200D}",
};

const CATEGORIES = new Map(Object.entries({
  letter: "L",
  uppercaseletter: "Lu",
  lowercaseletter: "Ll",
  mark: "M",
  number: "N",
  decimalnumber: "Nd",
  punctuation: "P",
  symbol: "S",
  separator: "Z",
  control: "Cc",
}));

const ESCAPE = /\\(?:[pPxuU]\{[^{}]*\}|[pP].|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|b\{[a-z-]+\}|.?)/suy;
const CLASS_PART = /\[:\^?[a-z]+:\]|&&|--|~~|./suy;
const TOKEN = /\[\^?|\{[\d\s,]*\}|\(\?(?:P?<[\w.[\]]+>|<?[=!]|[a-zA-Z-]*[:)])|./suy;

/**
 * Translates a pattern in Rust's dialect to RE2 tokens. A bracketed class is one token. Throws a `SyntaxError` for
 * syntax that only RE2 accepts, or that RE2 would interpret differently.
 */
export function translateRegex(pattern: string): string[] {
  let offset = 0;

  function readToken(tokenPattern: RegExp): string {
    const lexer = pattern[offset] === "\\" ? ESCAPE : tokenPattern;
    lexer.lastIndex = offset;
    const token = lexer.exec(pattern)?.[0] ?? throwSyntaxError("a [ is never closed");
    offset += token.length;
    return token;
  }

  function translateClass(open: string): string {
    const parts: string[] = [];
    for (let part; (part = readToken(CLASS_PART)) !== "]" || parts.length === 0;) {
      if (/^(&&|--|~~|\[)$/.test(part)) {
        throwSyntaxError(`${part} inside a class is not supported: escape it if it is literal`);
      }
      parts.push(part);
    }
    const namedClass = /^\\[dswDSWpP]/;
    parts.forEach((part, i) => {
      if (
        part === "-" && i > 0 && i < parts.length - 1 &&
        (namedClass.test(parts[i - 1]) || namedClass.test(parts[i + 1]))
      ) {
        throwSyntaxError(`the range ${parts.slice(i - 1, i + 2).join("")} does not join two characters`);
      }
    });
    const rest = parts.filter((part) => part !== "\\W").map((part, i) =>
      i === 0 && part === "^" ? "\\^" : part[0] === "\\" ? translateEscape(part) : part
    ).join("");
    if (!parts.includes("\\W")) return `${open}${rest}]`;
    // RE2 cannot nest a negated set in a class. A union can be an alternation, and [^\W_] has a direct form.
    if (open === "[") return rest ? `(?:[${rest}]|[^${CLASSES.w}])` : `[^${CLASSES.w}]`;
    if (rest === "") return `[${CLASSES.w}]`;
    return throwSyntaxError(
      "\\W beside other members of a negated class is not supported: use a class such as [\\p{L}\\p{N}]",
    );
  }

  const tokens: string[] = [];
  while (offset < pattern.length) {
    const token = readToken(TOKEN);
    if (/^\(\?.*\)$/.test(token) && /[*+?{]/.test(pattern[offset] ?? "")) {
      throwSyntaxError(`${token} cannot be repeated`);
    }
    if (token[0] === "[") tokens.push(translateClass(token));
    else if (/^\\[wW]$/.test(token)) tokens.push(`[${token === "\\W" ? "^" : ""}${CLASSES.w}]`);
    else if (token[0] === "\\") tokens.push(translateEscape(token));
    else if (token[0] === "{") tokens.push(translateRepetition(token));
    else tokens.push(token.startsWith("(?") ? translateGroup(token) : token);
  }
  return tokens;
}

function translateEscape(token: string): string {
  const letter = token[1] ?? throwSyntaxError("it ends in a lone backslash");
  if (letter in CLASSES) return CLASSES[letter];
  if (letter === "D" || letter === "S") return CLASSES[letter.toLowerCase()].replace("p", "P");
  if (/[uU]/.test(letter) && token.length > 2) return `\\x{${token.slice(2).replace(/[{}]/g, "")}}`;
  if (/\d/.test(letter)) throwSyntaxError(`backreferences and octal escapes such as ${token} are not supported`);
  if (/[<>QE]/.test(letter) || /^\\(b\{|[pP]\{\^)/.test(token)) throwSyntaxError(`${token} is not supported`);
  return token.replace(
    /(?<=^\\p\{)(?:(?:sc|script|gc|general_category)[=:])?(.*)(?=\})/i,
    (_, name) => normalizePropertyName(name),
  );
}

/** Converts a Unicode category to its case-sensitive short name, the only form that RE2 accepts. */
function normalizePropertyName(name: string): string {
  const short = CATEGORIES.get(name.toLowerCase().replace(/[ _-]/g, "")) ?? name;
  return short.replace(/^./, (first) => first.toUpperCase());
}

function translateRepetition(token: string): string {
  if (!/^\{\s*\d+\s*(,\s*(\d+\s*)?)?\}$/.test(token)) {
    throwSyntaxError("a { must start a count such as {2,5}: write \\{ for a brace");
  }
  return token.replace(/\s/g, "").replace(/\d+/g, (digits) => String(Number(digits)));
}

function translateGroup(token: string): string {
  if (/[=!]$/.test(token)) throwSyntaxError("lookahead and lookbehind are not supported");
  if (token === "(?)") throwSyntaxError("(?) sets no flag");
  const flag = /^\(\?[a-zA-Z-]*?([xR]|-[a-zA-Z]*u)/.exec(token);
  if (flag) throwSyntaxError(`the flag ${flag[1]} is not supported`);
  return token.endsWith(">") ? token : token.replace("u", "").replace("(?)", "");
}

function throwSyntaxError(message: string): never {
  throw new SyntaxError(message);
}
