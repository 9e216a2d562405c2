import { expect, test } from 'vitest';
import { handleCommand, noteCaveats } from '../../src/core/machine/commands.ts';
import { landedUnnoticed } from '../../src/core/machine/decide.ts';
import { failure } from '../../src/core/machine/decide-attempt.ts';
import { World } from './world.ts';

/** A world in which this step of F01 is running. */
function at(task: string, draft = {}) {
  const world = new World();
  world.add({ verification: 'check', ...draft });
  world.add({ verification: 'check other' });
  for (world.tick(); world.state.job?.task !== task; world.tick()) world.finish(0);
  return world;
}

const end = (world: World, outcome) => world.deliver({ jobId: world.state.job.id, outcome, runs: [] });
const first = (world: World) => world.state.features.get('F01');
const tasksAfter = (world: World, seq: number) =>
  world.entries
    .slice(seq)
    .flatMap(({ type, task, featureId }) => (type === 'job_started' && featureId === 'F01' ? task : []));

test.each([
  ['needs a person', 'setup', null],
  ['passes', 'infrastructure', '2027-01-05T12:05:00Z'],
])('the recheck after an amend outlasts a failure that %s', (_kind, reason, retryAt) => {
  const world = at('land');
  world.settle();
  world.record([
    { type: 'errand_queued', errandId: 'E01', errand: { task: 'recheck', featureIds: ['F01'], owed: true } },
  ]);
  world.tick();

  end(world, { type: 'trouble', reason, message: 'No network.', retryAt });

  expect(world.state.pause.reason).toBe(reason);
  expect(world.state.pause.message).toMatch(/F01 must be verified again\. No network/);
  expect(world.tick()).toEqual([]);
  if (!retryAt) world.record(handleCommand(world.state, { op: 'resume' }));
  world.settle(() => 1);
  expect(first(world).status.reason).toBe('regressed');
  expect(world.state.oneOffs).toEqual([]);
});

test('a recheck that a person waits for ends with its trouble, and pauses nothing', () => {
  const world = at('land');
  world.settle();
  world.handleCommand('verify', 'F01');
  world.tick();

  end(world, { type: 'trouble', reason: 'setup', message: 'No network.' });

  expect(world.state).toMatchObject({ oneOffs: [], pause: null });
});

test.each(['verify', 'review'])('note --now during %s sends the Worker back to the same attempt', (task) => {
  const world = at(task);
  const { seq } = world.state;
  expect(noteCaveats(world.state, { id: 'F01', now: false })).toEqual([
    expect.stringContaining('only if this attempt'),
  ]);
  expect(noteCaveats(world.state, { id: 'F01', now: true })).toEqual([]);

  world.handleCommand('note', 'F01');
  world.settle();

  expect(tasksAfter(world, seq)).toEqual(['implement', 'verify', 'review', 'land']);
  expect(first(world)).toMatchObject({ status: { state: 'passing' }, attempts: 1 });
});

test('note --now says so when there is nothing to restart', () => {
  const { state } = at('prove');

  for (const id of ['F01', 'F02'])
    expect(noteCaveats(state, { id, now: true })).toEqual([expect.stringContaining('nothing is restarted')]);
  expect(noteCaveats(at('implement').state, { id: 'F01', now: true })).toEqual([]);
});

const crashed = (why = null) => ({
  type: 'implemented',
  work: { base: 'start', commit: 'work', pinned: [] },
  patch: 'patch',
  followUps: [],
  failure: why,
  crash: 'Agent "worker" failed at once.',
});

function crashOnce(world: World, why) {
  end(world, crashed(why));
  world.tick();
  if (world.state.job?.task === 'verify') world.finish(1);
  world.tick();
}

test.each([
  ['are red', null],
  ['leave the scope', failure('scope', 'Outside.')],
])('an agent that fails at once with files that %s spends one attempt, and then pauses the daemon', (_what, why) => {
  const world = at('implement');

  crashOnce(world, why);
  expect([world.state.pause, first(world).attempts]).toEqual([null, 1]);
  crashOnce(world, why);

  expect(world.state.pause).toMatchObject({ reason: 'agent_unavailable', message: expect.stringContaining('at once') });
  expect(first(world)).toMatchObject({ progress: { phase: 'implement' }, attempts: 1 });
  world.record(handleCommand(world.state, { op: 'resume' }));
  world.settle();
  expect(first(world)).toMatchObject({ status: { state: 'passing' }, attempts: 2 });
});

test('failing at once never spends the last attempt', () => {
  const world = at('implement');
  world.team.limits = { ...world.team.limits, attempts: 1 };

  crashOnce(world, null);

  expect(world.state.pause.reason).toBe('agent_unavailable');
  expect(first(world)).toMatchObject({ status: { state: 'active' }, attempts: 0 });
});

test('the files of an agent that failed at once land if they pass', () => {
  const world = at('implement');

  end(world, crashed());
  world.settle();

  expect(first(world)).toMatchObject({ status: { state: 'passing' }, attempts: 1 });
});

test('a landing that is found on the target passes once, whatever its job reports later', () => {
  const world = at('land');
  const jobId = world.state.job.id;
  const { commit } = first(world).progress.verified.candidate;

  world.record(landedUnnoticed(world.state, first(world), commit));

  expect(first(world)).toMatchObject({ status: { state: 'passing' }, commit });
  expect(world.deliver({ jobId, outcome: { type: 'landed', commit }, runs: [] })).toEqual([]);
});

test('pins in conflict block their feature and spend nothing', () => {
  const world = at('prove');

  end(world, { type: 'conflicted', paths: ['a.test.js'], inPins: true });

  expect(first(world)).toMatchObject({ attempts: 0, status: { message: expect.stringContaining('a.test.js') } });
});

test('a retry goes on although the verifier is still red for want of a program', () => {
  const world = at('prove');
  const proved = () => {
    const check = { stage: 'verifier', command: 'check', exitCode: 127, red: 'exited with code 127' };
    const falseRed = { code: 'missing_program', message: 'No program.' };
    end(world, { type: 'proved', target: 'start', checks: [check], onlyGate: false, pinsOnTarget: true, falseRed });
    return first(world).status.reason ?? first(world).progress.phase;
  };
  expect(proved()).toBe('no_verifier');

  world.handleCommand('retry', 'F01');
  world.tick();
  world.tick();

  expect(proved()).toBe('implement');
});

test("a plan's search for gaps waits for a pause, and outlasts a usage limit", () => {
  const world = new World();
  world.record([
    { type: 'paused', reason: 'manual', message: 'Later', until: null },
    { type: 'errand_queued', errandId: 'E02', errand: { task: 'find-gaps', planId: 'E01' } },
  ]);
  expect(world.tick()).toEqual([]);

  world.record([{ type: 'resumed' }]);
  world.tick();
  end(world, {
    type: 'trouble',
    reason: 'rate_limit',
    message: 'Limit',
    agent: 'planner',
    retryAt: '2027-01-05T13:00:00Z',
  });
  world.tick();
  expect(world.state).toMatchObject({ job: null, pause: { reason: 'rate_limit' } });

  world.now = new Date('2027-01-05T13:30:00Z');
  world.tick();
  expect(world.tick()).toMatchObject([{ type: 'job_started', task: 'find-gaps' }]);
});
