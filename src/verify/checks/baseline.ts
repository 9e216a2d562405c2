import type { Pin } from '../../core/schema/feature.ts';
import type { CheckResult } from '../../core/schema/outcome.ts';
import { editTree } from '../../git/trees.ts';
import type { Check } from './check.ts';
import { type CheckOptions, CheckRun } from './check-run.ts';

/**
 * A person may commit the feature's failing test, which turns a gate red on the target. This runs that gate without the
 * pins, or gives null if the target holds none of them.
 */
export async function gateWithoutPins(
  onTarget: CheckRun,
  gate: Check,
  pins: readonly Pin[],
  options: CheckOptions,
): Promise<CheckResult | null> {
  const { site, buildSteps } = onTarget;
  const removals = pins.map(({ path }): [string, null] => [path, null]);
  const tree = await editTree(options.context.repo.vault, site.tree, removals);
  if (tree === site.tree) return null;
  return new CheckRun({ ...site, tree }, options, buildSteps).check({ ...gate, needsTests: false });
}
