/** The API key given to clients. The server accepts any key. */
export const DUMMY_KEY = "understudy-dummy-key";

/** The variables that point the official SDKs at a server. */
export function createBaseUrlEnv(url: string): Record<string, string> {
  return { OPENAI_BASE_URL: `${url}/v1`, ANTHROPIC_BASE_URL: url, GOOGLE_GEMINI_BASE_URL: url };
}

/** API key variables, which the SDKs require at start-up. */
export const DUMMY_KEYS: Readonly<Record<string, string>> = {
  OPENAI_API_KEY: DUMMY_KEY,
  ANTHROPIC_API_KEY: DUMMY_KEY,
  GEMINI_API_KEY: DUMMY_KEY,
};
