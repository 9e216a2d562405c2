import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { IllegalEvent } from '../../src/core/errors.ts';
import { apply } from '../../src/core/machine/apply.ts';
import { emptyState, restored, stored } from '../../src/core/machine/state.ts';
import { Phase } from '../../src/core/schema/feature.ts';
import { featureViews } from '../../src/core/view/status.ts';
import { World } from './world.ts';

const SEEDED = { seed: 20270105, numRuns: 150 };
const id = fc.constantFrom('F01', 'F02', 'F03', 'F04');
const luck = fc.oneof({ weight: 3, arbitrary: fc.constant(0) }, { weight: 2, arbitrary: fc.nat(1259) });
const draft = fc.record({
  verification: fc.constantFrom('check', null),
  kind: fc.constantFrom('create', 'fix', 'refactor', 'chore', 'test'),
  priority: fc.nat(2),
  claimedDone: fc.boolean(),
  dependsOn: fc.array(id, { maxLength: 1 }),
});
const op = fc.constantFrom(
  'block',
  'retry',
  'retryAsIs',
  'remove',
  'edit',
  'clear',
  'chore',
  'pin',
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
  { weight: 2, arbitrary: fc.tuple(fc.constant('answer'), op) },
  { weight: 1, arbitrary: fc.tuple(fc.constant('handleCommand'), fc.constantFrom('undo', 'revert'), id) },
  { weight: 1, arbitrary: fc.tuple(fc.constantFrom('crash', 'wait')) },
);
/** Each phase has two. Those of `verify` and `review` are mostly alike, as a real test's and a real change's are. */
const habits = fc
  .tuple(
    fc.array(luck, { minLength: 14, maxLength: 14 }),
    fc.oneof(fc.nat(8), fc.constantFrom(4, 5, 7)),
    fc.nat(4),
    fc.boolean(),
  )
  .map(([any, verify, review, isWild]) => (isWild ? any : [0, 0, 0, 0, 0, 0, 0, 0, verify, verify, review, review]));
const history = fc.record({
  onBlocked: fc.constantFrom('continue', 'halt'),
  habits,
  actions: fc.array(action, { minLength: 40, maxLength: 150, size: 'max' }),
});

function play({ onBlocked, actions }, afterEach = (_world: World) => {}) {
  const world = new World({ onBlocked });
  world.add({});
  for (const [name, first, second] of actions) {
    if (name === 'step' && world.state.job) world.finish(first);
    if (name === 'step') world.tick();
    else if (name === 'wait') world.now = new Date(world.now.getTime() + 3_600_000);
    else if (name === 'answer') answerHolds(world, first);
    else world[name](first, second);
    afterEach(world);
  }
  return world;
}

/** A random command seldom meets a hold, so this one looks for them. Half of all commands become an approval. */
function answerHolds(world: World, command: string) {
  for (const [each, { status }] of [...world.state.features]) {
    if (status.hold) world.handleCommand(command.length % 2 === 0 ? command : 'approve', each);
  }
}

/** Makes each kind of job end in the same way every time, or in two ways by turns. */
function stubbornly(world: World, habits: number[]) {
  let turn = 0;
  return () => habits[Phase.options.indexOf(world.state.job.task) * 2 + (turn++ % 2)] ?? 0;
}

/** Plays on with a person who approves every hold. Then calls back with each entry, and its feature's entries before it. */
function eachEntry(sequence, check: (entry, earlier, world: World) => void) {
  const world = play(sequence);
  world.add({});
  for (let round = 0; round < 2; round++) {
    if (world.state.pause) world.record([{ type: 'resumed' }]);
    world.settle(stubbornly(world, sequence.habits));
    answerHolds(world, 'approve');
  }
  for (const [index, entry] of world.entries.entries()) {
    const earlier = world.entries.slice(0, index).filter(({ featureId }) => featureId === entry.featureId);
    if (entry.featureId) check(entry, earlier, world);
  }
}

const since = (entries, isStart) => entries.slice(entries.findLastIndex(isStart) + 1);
const approvedHolds = (entries) =>
  entries.flatMap(({ type }, index) =>
    type === 'edits_approved'
      ? (entries.slice(0, index).findLast((each) => each.type === 'feature_blocked').hold ?? [])
      : [],
  );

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

  test('an undo lands only a commit that was verified, and an undone feature is neither passing nor built on', () => {
    const seen = new Set();
    holds((sequence) => {
      const { entries, verdicts } = play(sequence, ({ state }) => {
        for (const { spec, status, undone } of state.features.values()) {
          if (!undone) continue;
          expect(status.state).not.toBe('passing');
          if (status.state === 'blocked')
            expect(state.features.get(state.activeId)?.spec.dependsOn ?? []).not.toContain(spec.id);
        }
      });
      for (const { type, commit } of entries) {
        if (type !== 'feature_undone') continue;
        seen.add(commit.replace(/\d+/, ''));
        if (!commit.startsWith('revert')) expect(verdicts.has(commit)).toBe(true);
      }
    });
    expect([...seen].sort()).toEqual(['commit', 'revert']);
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

  test('promise 7: the loop also ends where every role keeps giving the same answer', () => {
    const answers = fc.array(fc.nat(1259), { minLength: 7, maxLength: 7 });
    const ends = (wanted, each: number[]) => {
      const world = new World();
      world.add({ ...wanted, dependsOn: [] });
      world.settle(
        stubbornly(
          world,
          each.flatMap((one) => [one, one]),
        ),
      );
      expect(world.state.activeId === null || world.state.pause !== null).toBe(true);
    };
    fc.assert(fc.property(draft, answers, ends), { ...SEEDED, numRuns: 1000 });
  });

  test('promise 8: a protected edit lands only if it was confirmed or approved', () => {
    const seen = new Set();
    holds((sequence) => {
      eachEntry(sequence, ({ outcome }, earlier, { verdicts }) => {
        if (outcome?.type !== 'landed') return;
        const review = since(earlier, ({ task }) => task === 'implement').findLast((each) => each.outcome?.findings);
        const approved = approvedHolds(earlier).flatMap(({ edits = [] }) => edits.map(({ path }) => path));
        for (const { path, status } of verdicts.get(outcome.commit).protectedEdits ?? []) {
          seen.add(status);
          if (status !== 'left_out') expect(status === 'open' ? review.outcome.confirms : approved).toContain(path);
        }
      });
    });
    expect([...seen].sort()).toEqual(['approved', 'left_out', 'open']);
  });

  test('a weak test lands only if a person has approved that very test', () => {
    let landings = 0;
    holds((sequence) => {
      eachEntry(sequence, ({ outcome }, earlier, { verdicts }) => {
        if (outcome?.type !== 'landed' || verdicts.get(outcome.commit).strength?.hollow !== 'green') return;
        const blob = verdicts.get(outcome.commit).pins[0]?.blob;
        const written = earlier.findIndex((each) => blob && JSON.stringify(each.outcome ?? {}).includes(`"${blob}"`));
        const approvals = approvedHolds(earlier).slice(approvedHolds(earlier.slice(0, Math.max(written, 0))).length);
        expect(approvals).toContainEqual({ about: 'weak_test' });
        landings++;
      });
    });
    expect(landings).toBeGreaterThan(0);
  });

  test('between two words from a person, a feature goes back to the Planner at most three times', () => {
    let most = 0;
    holds((sequence) => {
      eachEntry(sequence, (entry, earlier) => {
        if (entry.type !== 'job_finished') return;
        const round = since(earlier, ({ type }) => /^feature_(retried|edited|passed)|^edits_approved/.test(type));
        const answers = [...since(round, ({ type }) => type === 'feature_added'), entry];
        const first = answers.findIndex(({ type }) => type === 'test_sent_back' || type === 'test_disputed');
        const isReturn = ({ task, outcome }) => /specify|rule/.test(task) && outcome && outcome.type !== 'trouble';
        if (first >= 0) most = Math.max(most, answers.slice(first).filter(isReturn).length);
      });
    });
    expect(most).toBe(3);
  });

  test("an attempt is spent only on the Worker's own fault", () => {
    holds((sequence) => {
      eachEntry(sequence, ({ type }, earlier) => {
        if (type !== 'attempt_failed') return;
        const { task, outcome } = earlier.findLast((each) => each.type === 'job_finished');
        const isFault = {
          implement: () => outcome.gaveUp || outcome.failure,
          verify: () => outcome.failure || outcome.type === 'conflicted',
          review: () => outcome.findings.some(({ priority }) => priority === 'P0'),
          rule: () => !outcome.tests,
        }[task];
        expect(isFault?.()).toBeTruthy();
      });
    });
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
