/** How each language names a test case or a group of them. The last group that matches is the name. */
const NAMED = [
  /^\s*(?:await )?(?:test|it|describe|suite)(?:\.\w+)?\s*[(`]\s*(?:(['"`])(.*?)\1|(.*))/,
  /^\s*(?:async )?(?:def|class|func) (test\w*)/i,
  /^\s*(?:async )?fn (\w+)\(\)/,
];

export function caseNames(text: string): string[] {
  return text.split('\n').flatMap((line) => NAMED.flatMap((pattern) => pattern.exec(line)?.findLast(Boolean) ?? []));
}

/** The names of the cases in a text that none of the others has. */
export function casesOnlyIn(text: string, ...others: string[]): string[] {
  const known = new Set(others.flatMap(caseNames));
  return caseNames(text).filter((name) => !known.has(name));
}
