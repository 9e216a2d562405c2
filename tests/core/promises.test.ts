import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { IllegalEvent } from '../../src/core/errors.ts';
import { apply } from '../../src/core/machine/apply.ts';
import { emptyState, restored, stored } from '../../src/core/machine/state.ts';
import { featureViews } from '../../src/core/view/status.ts';
import { World } from './world.ts';

const SEEDED = { seed: 20270105, numRuns: 150 };
const id = fc.constantFrom('F01', 'F02', 'F03', 'F04');
const luck = fc.oneof({ weight: 3, arbitrary: fc.constant(0) }, { weight: 2, arbitrary: fc.nat(59) });
const draft = fc.record({
  verification: fc.constantFrom('check', null),
  kind: fc.constantFrom('create', 'fix', 'refactor'),
  priority: fc.nat(2),
  claimedDone: fc.boolean(),
  dependsOn: fc.array(id, { maxLength: 1 }),
});
const op = fc.constantFrom(
  'block',
  'retry',
  'remove',
  'edit',
  'note',
  'approve',
  'reject',
  'verify',
  'pause',
  'resume',
);
const action = fc.oneof(
  { weight: 12, arbitrary: fc.tuple(fc.constant('step'), luck) },
  { weight: 2, arbitrary: fc.tuple(fc.constant('add'), draft) },
  { weight: 3, arbitrary: fc.tuple(fc.constant('handleCommand'), op, id) },
  { weight: 1, arbitrary: fc.tuple(fc.constantFrom('crash', 'wait')) },
);
const history = fc.record({
  onBlocked: fc.constantFrom('continue', 'halt'),
  actions: fc.array(action, { minLength: 40, maxLength: 150, size: 'max' }),
});

function play({ onBlocked, actions }, afterEach = (_world: World) => {}) {
  const world = new World({ onBlocked });
  world.add({ verification: 'check' });
  for (const [name, first, second] of actions) {
    if (name === 'step' && world.state.job) world.finish(first);
    if (name === 'step') world.tick();
    else if (name === 'wait') world.now = new Date(world.now.getTime() + 3_600_000);
    else world[name](first, second);
    afterEach(world);
  }
  return world;
}

const holds = (check: (value) => void) => fc.assert(fc.property(history, check), SEEDED);

describe('over random sequences of commands, outcomes and crashes', () => {
  test('promise 1: at most one feature is active, and a job that counts is its job', () => {
    holds((sequence) => {
      play(sequence, ({ state }) => {
        const active = featureViews(state).filter((feature) => feature.state === 'active');
        expect(active.map((feature) => feature.id)).toEqual(state.activeId ? [state.activeId] : []);
        if (state.job?.featureId && !state.job.cancelled) expect(state.job.featureId).toBe(state.activeId);
      });
    });
  });

  test('promise 2: a feature passes only on a commit on which its verifier was green', () => {
    let passes = 0;
    holds((sequence) => {
      play(sequence, ({ state, greenRuns }) => {
        for (const { id, commit } of featureViews(state).filter((feature) => feature.state === 'passing')) {
          passes++;
          expect(greenRuns.has(`${id} ${commit}`)).toBe(true);
        }
      });
    });
    expect(passes).toBeGreaterThan(100);
  });

  test('promise 6: a result that is delivered again, at any later time, changes nothing', () => {
    holds((sequence) => {
      play(sequence, (world) => expect(world.deliveries.flatMap((delivery) => world.deliver(delivery))).toEqual([]));
    });
  });

  test('promise 7: left alone, the loop ends however the jobs turn out', () => {
    const lucks = fc.array(luck, { minLength: 1, maxLength: 7 });
    const ends = (sequence, pattern) => {
      const world = play(sequence);
      let turn = 0;
      world.settle(() => pattern[turn++ % pattern.length]);
      expect(world.state.activeId === null || world.state.pause !== null).toBe(true);
    };
    fc.assert(fc.property(history, lucks, ends), SEEDED);
  });

  test('once the faults stop, every feature passes', () => {
    holds((sequence) => {
      const world = play(sequence);
      for (let round = 0; round < 3; round++) {
        for (const each of [...world.state.features.keys()]) world.handleCommand('retry', each);
        if (world.state.pause) world.record([{ type: 'resumed' }]);
        world.settle();
      }
      expect(featureViews(world.state).filter((feature) => feature.state !== 'passing')).toEqual([]);
    });
  });

  test('the state is a fold over the journal, and survives a snapshot', () => {
    holds((sequence) => {
      const { state, entries } = play(sequence);
      const replayed = emptyState();
      for (const entry of JSON.parse(JSON.stringify(entries))) apply(replayed, entry);
      expect(restored(JSON.parse(JSON.stringify(stored(replayed))))).toEqual(state);
    });
  });
});

describe('the transition refuses', () => {
  function landing() {
    const world = new World();
    world.add({ verification: 'check' });
    world.add({ verification: 'check' });
    while (world.state.job?.task !== 'land') world.state.job ? world.finish(0) : world.tick();
    const { commit } = world.state.features.get('F01').progress.verified.candidate;
    return { world, commit, verdict: { commit, command: 'check', exitCode: 0 } };
  }

  test.each([
    ['a red verdict', { exitCode: 1 }],
    ["another command's verdict", { command: 'true' }],
    ['a verdict on another commit', { commit: 'other' }],
  ])('%s', (_name, wrong) => {
    const { world, commit, verdict } = landing();
    const pass = (given) => () => world.record([{ type: 'feature_passed', featureId: 'F01', commit, verdict: given }]);
    expect(pass({ ...verdict, ...wrong })).toThrow(IllegalEvent);
    expect(pass(verdict)).not.toThrow();
  });

  test('a second active feature', () => {
    const { world } = landing();
    expect(() => world.record([{ type: 'feature_started', featureId: 'F02', phase: 'prove' }])).toThrow(
      'F01 is already active',
    );
  });
});
