import { scenario } from './scenario.ts';
import { USER_ZONE } from './scratch.ts';
import type { StoryOptions } from './story.ts';

/** Runs a shell line in the user's checkout, so that a script can play the user at an exact moment of a run. */
export const asUser = (line: string) => `(cd "/$CHECKOUT" && export TZ=${USER_ZONE.name} && ${line}) >&2`;

/** A shell line that runs only the first time that any script gets there. */
export const once = (name: string, line: string) => `if mkdir "$NOTES/${name}" 2>/dev/null; then ${line}; fi`;

/** One script for each feature's id, and one for all other features. */
export function byFeature(scripts: Record<string, string>, otherwise = ':') {
  const cases = [...Object.entries(scripts), ['*', otherwise]].map(([id, script]) => `${id})\n${script}\n;;`);
  return ['case $CTXD_FEATURE_ID in', ...cases, 'esac'].join('\n');
}

/** A scenario without the sandbox, in which `asUser` works. */
export function scenarioWithUser(options: StoryOptions = {}) {
  const story = scenario({ ...options, team: { workspace: { sandbox: 'off' }, ...options.team } });
  // With its first slash, the path would be pointed at the job's clone.
  story.env.CHECKOUT = story.root.slice(1);
  return story;
}
