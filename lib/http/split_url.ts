/** Splits `url` into its path, without a trailing slash, and its query, with the `?`. Faster than `URL`. */
export function splitUrl(url: string): [path: string, query: string] {
  const start = url.indexOf("/", url.indexOf(":") + 3);
  const queryIndex = url.indexOf("?", start);
  const end = queryIndex < 0 ? url.length : queryIndex;
  return [url.slice(start, end - start > 1 && url[end - 1] === "/" ? end - 1 : end), url.slice(end)];
}
