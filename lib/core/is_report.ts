/** Whether `prefix` is the start of one of Understudy's JSON, JUnit or HTML reports. */
export function isReport(prefix: string): boolean {
  return /^\{\s*"passed":\s*(true|false)|^<\?xml.*\s<testsuites .*\s+<testsuite name="understudy"/.test(prefix) ||
    /^<!doctype html>[^]{0,600} · Understudy<\/title>/.test(prefix);
}
