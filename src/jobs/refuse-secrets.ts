import { failure } from '../core/machine/decide-attempt.ts';
import type { Feature } from '../core/machine/state.ts';
import type { Redactor } from '../core/redact.ts';
import type { Failure } from '../core/schema/outcome.ts';
import type { Objects } from '../git/objects.ts';
import { diffTrees } from '../git/trees.ts';
import { describeSecrets, findAddedSecrets } from '../secrets/added.ts';

/**
 * Fails a candidate that adds a secret, unless a person has approved that very file. The daemon does this itself: a
 * remote verifier knows other secrets, and the candidate would have been pushed to reach it.
 */
export async function refuseSecrets(
  objects: Objects,
  { target, tests, candidate }: Record<'target' | 'tests' | 'candidate', string>,
  { soFar }: Feature,
  redactor: Redactor,
): Promise<Failure | null> {
  const changes = (await diffTrees(objects, target, candidate)).filter(
    ({ path, after }) => !soFar.approvedSecrets?.some((edit) => edit.path === path && edit.blob === after?.id),
  );
  const secrets = await findAddedSecrets(changes, { objects, target, redactor });
  if (secrets.length === 0) return null;
  const edits = changes
    .filter((change) => secrets.some(({ path }) => path === change.path))
    .map(({ path, before, after }) => ({ path, blob: after?.id ?? null, before: before?.id ?? null }));
  const laid = (await diffTrees(objects, target, tests)).filter(({ path }) => edits.some((edit) => edit.path === path));
  const isInTests = (await findAddedSecrets(laid, { objects, target, redactor })).length > 0;
  const advice = 'Code must read a secret from its environment, and a test must use an obvious dummy.';
  return {
    ...failure('secret', redactor.text(`The change adds a secret: ${describeSecrets(secrets)}. ${advice}`)),
    code: isInTests ? 'in_tests' : undefined,
    edits,
  };
}
