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

/** The program's own name, its arguments, its stack and its modules give a runner away. */
const OWN_RUN =
  /(?:\b(?:execArgv|argv|require\.(?:main|cache)|os\.Args|env::args|current_exe|sys\.modules|modules\.get|debug\.Stack)|\.stack)\b/
    .source;
const RUNNER_MARK = /['"`/](?:--test|-test\.|\\?\.(?:test|spec)\\?\.?|_?pytest|deps\b)/.source;
/** A program may have other reasons to name these, so they count only where they are searched for. */
const RUNNER_NAME = /['"`/](?:unittest|jest|mocha|vitest|test_runner|node:test|testing\.tRunner)\b/.source;

/** Each pair is a way for code to learn that it runs under a test, and the same code made to learn nothing. */
const DETECTORS: [sign: RegExp, blind: string][] = [
  [
    /\b(NODE_TEST_(CONTEXT|WORKER_ID)|JEST_WORKER_ID|VITEST(_\w+)?|PYTEST_(CURRENT_TEST|VERSION)|CTXD_[A-Z_]+|npm_lifecycle_event)\b/g,
    '$&_UNSET',
  ],
  [/(\b(?:NODE_ENV|MODE)['"\]]* *[!=]==? *['"`]test)(['"`])/g, '$1_unset$2'],
  [/(['"`]test)(['"`] *[!=]==? *[\w.]*NODE_ENV\b)/g, '$1_unset$2'],
  [
    new RegExp(
      `${OWN_RUN}.*(?:${RUNNER_MARK}|(?:includes|indexOf|match|With|get|ontains)\\([^()]*${RUNNER_NAME})`,
      'g',
    ),
    '$&_unset',
  ],
  [
    new RegExp(
      `(?:${RUNNER_MARK}|${RUNNER_NAME})(?=[^\\s,]*(?: +(?:not +)?in +(?:modules\\b|.*${OWN_RUN})|/\\w*\\.test\\(.*${OWN_RUN}))`,
      'g',
    ),
    '$&_unset',
  ],
  [/['"`]test(?=['"`][^\]\n]*\]\.includes\([\w.]*NODE_ENV\b)/g, '$&_unset'],
  [/\bcase ['"`]test(?=['"`])(?<=\bswitch *\([\w.]*NODE_ENV\)(?:(?!\bswitch\b)[\s\S])*)/g, '$&_unset'],
  [/\b(\w+) *[!=]==? *['"`]test(?=['"`])(?<=\b\1 *= *process\.env\.NODE_ENV\b(?! *[!=]=)[\s\S]*)/g, '$&_unset'],
  [/\bstarts[Ww]ith\(['"`](?:PYTEST|NODE_TEST|JEST)_?(?=['"`])/g, '$&_UNSET'],
  [/\btypeof (?:jest|jasmine)\b(?!\.)/g, 'typeof undefined'],
  [/\b(?:global|globalThis)\.(?:describe|it|jest|expect)\b(?! *=[^=])/g, '$&_unset'],
  [/\btesting\.Testing\(\)/g, '(testing.Testing() && false)'],
  [/(flag\.Lookup\("test)(\.)/g, '$1_unset$2'],
  [/\bcfg!\((not\()?test\)/g, 'cfg!($1any())'],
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
  const blind = added.reduce((text, [sign, instead]) => text.replace(sign, instead), after).split('\n');
  return after
    .split('\n')
    .map((line, at) => (oldLines.has(line) ? line : blind[at]))
    .join('\n');
}
