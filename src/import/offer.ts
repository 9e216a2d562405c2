import { join } from 'node:path';
import type { State } from '../core/machine/state.ts';

import { count } from '../core/text.ts';
import { readIfPresent } from '../files/read.ts';

const FEATURE_FILE = '.ctxd/features.jsonl';

/**
 * Returns words that offer the feature list which came with a clone, or null. Once a feature has landed here, the file
 * is this ctxd's own output. `ctxd status` calls this, so it parses nothing.
 */
export function listOffer(root: string, { features }: State, file: string | null = FEATURE_FILE): string | null {
  const isKnown = [...features.values()].some(({ spec, commit }) => commit !== null || spec.origin?.file === file);
  if (file === null || isKnown) return null;
  const entries = readIfPresent(join(root, file))?.match(/^\s?\{/gm)?.length ?? 0;
  if (entries === 0) return null;
  return (
    `${file} lists ${count(entries, 'feature')} that ctxd has not taken in here, and the next landing replaces it. ` +
    `See them with \`ctxd import ${file} --dry-run\`, and queue them with \`ctxd import ${file}\`. ` +
    'None passes until its verifier has run.'
  );
}
