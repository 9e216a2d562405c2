import { posix } from 'node:path';
import { failure } from '../core/machine/decide-attempt.ts';
import type { Failure } from '../core/schema/outcome.ts';
import { listed } from '../core/text.ts';
import { MODE, type Objects } from '../git/objects.ts';
import { type Change, textOf } from '../git/trees.ts';
import { globMatcher } from './classify.ts';

/** Carrying work over to a new tip labels its markers with a commit. They may outlast several attempts. */
const CONFLICT_MARKER = /^(<{7}|>{7}) [0-9a-f]{40}/m;

/** Finds what is wrong with a change as far as that shows without running anything. */
export async function findFlaw(
  objects: Objects,
  changes: readonly Change[],
  rules: { scope: string[]; allow: string[]; continues: boolean },
): Promise<Failure | null> {
  const mayChange = globMatcher([...rules.scope, ...rules.allow]);
  const outside = rules.scope.length === 0 ? [] : changes.map(({ path }) => path).filter((path) => !mayChange(path));
  if (outside.length > 0) {
    return failure(
      'scope',
      `It changed ${listed(outside)}, outside the feature's scope (${listed(rules.scope)}). Those edits must be undone.`,
    );
  }
  for (const { path, after } of changes) {
    if (after?.mode === MODE.link && leadsOut(path, await textOf(objects, after))) {
      return failure(
        'symlink',
        `${path} is a symlink that leads out of the repository, so it would work on no other checkout.`,
      );
    }
    if (rules.continues && CONFLICT_MARKER.test(await textOf(objects, after))) {
      return failure('conflict', `${path} still holds conflict markers.`);
    }
  }
  return null;
}

function leadsOut(path: string, target: string): boolean {
  return posix.isAbsolute(target) || /^(\.\.|\.git)(\/|$)/.test(posix.join(posix.dirname(path), target));
}
