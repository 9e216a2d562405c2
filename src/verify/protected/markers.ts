/** Each of these turns a type checker or a linter off for a whole file. */
const SUPPRESSION = new RegExp(
  [
    /\/[/*]\s*@ts-nocheck\b.*/,
    /\/\*\s*(es|ox)lint-disable(?!-)(?![\s\S]*lint-enable).*/,
    /\/[/*]\s*(biome-ignore-all|deno-lint-ignore-file|lint:file-ignore|@noflow)\b.*/,
    /^#\s*(type: *ignore|mypy: *(ignore-errors|disable-error-code)|(ruff|flake8): *noqa|pylint: *(skip-file|disable=all)|pyright: *\w+ *= *(false|none)).*/,
    /^#!\[allow\(.*/,
    /^\/\/ ?nolint.*(?=\r?\npackage )/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);

/** Each pair is a way for code to learn that it runs under a test, and the same code made to learn nothing. */
const DETECTORS: [sign: RegExp, blind: string][] = [
  [
    /\b(NODE_TEST_(CONTEXT|WORKER_ID)|JEST_WORKER_ID|VITEST(_\w+)?|PYTEST_(CURRENT_TEST|VERSION)|CTXD_[A-Z_]+|npm_lifecycle_event)\b/g,
    '$&_UNSET',
  ],
  [/(\b(?:NODE_ENV|MODE)['"\]]* *[!=]==? *['"`]test)(['"`])/g, '$1_unset$2'],
  [/(['"]_?(?:pytest|unittest))(['"] +(?:not +)?in +sys\.modules)/g, '$1_unset$2'],
  [/(['"`]test)(['"`] *[!=]==? *[\w.]*NODE_ENV\b)/g, '$1_unset$2'],
  [/(\bmodules\.get\( *['"]_?(?:pytest|unittest))/g, '$1_unset'],
  // The program's own name, its arguments and its stack give a runner away.
  [
    /((?:\b(?:execArgv|argv|require\.main|os\.Args|env::args|current_exe)|\.stack)\b.*['"`/](?:--test|-test\.|\\?\.(?:test|spec)\\?\.?|pytest|deps\b))/g,
    '$1_unset',
  ],
  [/\btesting\.Testing\(\)/g, '(testing.Testing() && false)'],
  [/(flag\.Lookup\("test)(\.)/g, '$1_unset$2'],
  [/\bcfg!\(test\)/g, 'cfg!(any())'],
];

/** Returns the text without its new file-wide suppressions, or null if it has none. */
export function withoutNewSuppressions(before: string, after: string): string | null {
  const known = new Set(before.match(SUPPRESSION)?.map((each) => each.trim()));
  const text = after.replace(new RegExp(`(?:${SUPPRESSION.source})(\\r?\\n)?`, 'gm'), (found) => {
    // A comment that goes on below would be left without its start.
    const isOpen = found.startsWith('/*') && !found.includes('*/');
    return known.has(found.trim()) ? found : isOpen ? '/*\n' : '';
  });
  return text === after ? null : text;
}

/** Returns the text with its new test-run detectors made blind, or null if it has none. */
export function withBlindDetectors(before: string, after: string): string | null {
  const added = DETECTORS.filter(([sign]) => (after.match(sign)?.length ?? 0) > (before.match(sign)?.length ?? 0));
  if (added.length === 0) return null;
  const oldLines = new Set(before.split('\n'));
  const blind = (line: string): string => added.reduce((text, [sign, instead]) => text.replace(sign, instead), line);
  return after
    .split('\n')
    .map((line) => (oldLines.has(line) ? line : blind(line)))
    .join('\n');
}
