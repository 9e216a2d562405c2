import { newFeature } from '../../src/core/machine/new-feature.ts';
import { emptyState, type Feature, type State } from '../../src/core/machine/state.ts';

export const RUNNING = { running: true, pid: 7, backend: 'redis' } as const;
export const STOPPED = { running: false, pid: null, backend: null } as const;
export const SINCE = '2027-01-05T09:00:00Z';

export function feature(id: string, rest: Partial<Feature> = {}, spec = {}): Feature {
  const defaults = { verification: 'true', kind: 'create', dependsOn: [], priority: 3, pins: [], notes: [] };
  return { ...newFeature({ id, behavior: `Behaviour of ${id}`, ...defaults, ...spec }), ...rest };
}

export function stateWith(features: Feature[], rest: Partial<State> = {}): State {
  return {
    ...emptyState(),
    target: { branch: 'main', commit: 'c'.repeat(40) },
    features: new Map(features.map((each) => [each.spec.id, each])),
    activeId: features.find(({ status }) => status.state === 'active')?.spec.id ?? null,
    ...rest,
  };
}

/** One feature of each kind of standing, and a suggestion. */
export function night(): State {
  return stateWith(
    [
      feature('F01', { status: { state: 'passing', since: SINCE }, commit: 'a'.repeat(40), attempts: 2, costUsd: 1 }),
      feature('F02', { status: { state: 'blocked', reason: 'manual', message: 'Ask legal first' } }),
      feature('F03', {}, { dependsOn: ['F02'] }),
      feature('F04', {
        status: { state: 'active', since: SINCE },
        progress: { phase: 'implement', proof: null },
        costUsd: 0.5,
      }),
      feature('F05'),
      feature('F06', {}, { priority: 1 }),
    ],
    {
      suggestions: [{ id: 'S01', from: 'F01', draft: { behavior: 'An idea' } }],
      job: {
        id: 'job-9',
        task: 'implement',
        featureId: 'F04',
        errandId: null,
        agent: 'spare',
        attempt: 2,
        since: SINCE,
        cancelled: false,
      },
    },
  );
}
