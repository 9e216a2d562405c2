import type { Feature } from '../machine/state.ts';
import type { Draft } from '../schema/feature.ts';
import { oneLine } from '../text.ts';

const BEHAVIOR_LENGTH = 160;

/** Drafts the feature that has a Worker remove what cannot be reverted. */
export function draftRemoval(features: readonly Feature[]): Draft {
  const behaviors = features.map(({ spec }) => `${spec.id} (${oneLine(spec.behavior, BEHAVIOR_LENGTH)})`);
  return {
    behavior: `This is removed, with its tests, and all else still works: ${behaviors.join('; ')}`,
    kind: 'modify',
  };
}

/** The behaviour may be an agent's text, so it stays inside single quotes that it cannot close. */
export function offerRemoval(features: readonly Feature[]): string {
  const words = draftRemoval(features).behavior.replace(/['`\\]/g, '"');
  return `To have a Worker remove it, run \`ctxd add --kind modify '${words}'\`.`;
}
