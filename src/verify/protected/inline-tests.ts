import { changedLines } from './new-cases.ts';

/** Rust keeps unit tests in a module at the end of the file that they test. */
const TEST_MODULE = /^#\[cfg\(test\)\]\s+(?:#\[.*\]\s+)*mod \w+ \{[\s\S]*?^\}/m;
const TEST = /#\[[\w:]*test\]\s+(?:#\[.*\]\s+)*(?:async )?(fn \w+\()/g;
const SILENCES_A_TEST = /#\[(ignore|should_panic|cfg)|\breturn\b|macro_rules|\/\*/;

/**
 * The new source with its test module as it was, or null if no old test can have been weakened. Following a changed
 * signature or a new field is part of changing the source, and so is moving tests to one of the `otherFiles`.
 */
export function withInlineTestsOf(before: string, after: string, otherFiles: readonly string[]): string | null {
  const [old, fresh] = [TEST_MODULE.exec(before)?.[0], TEST_MODULE.exec(after)?.[0]];
  if (old === undefined) return null;
  const gone = [...old.matchAll(TEST)].map(([, name = '']) => name).filter((name) => !fresh?.includes(name));
  if (gone.length > 0 && gone.every((name) => otherFiles.some((text) => text.includes(name)))) return null;
  if (fresh === undefined) return `${after}\n${old}\n`;
  const lines = changedLines(old, fresh);
  const weakens =
    !lines || lines.removed.some((text) => /assert|#\[/.test(text)) || SILENCES_A_TEST.test(lines.added.join(''));
  return weakens ? after.replace(fresh, () => old) : null;
}
