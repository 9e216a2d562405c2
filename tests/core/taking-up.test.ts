import { expect, test } from 'vitest';
import { handleCommand } from '../../src/core/machine/commands.ts';
import { queueOneOff } from '../../src/daemon/commands/one-off.ts';
import { World } from './world.ts';

const tasksOf = (world: World) => world.entries.filter(({ type }) => type === 'job_started').map(({ task }) => task);

test.each([
  [undefined, ['review', 'land']],
  ['Use the other parser', ['prove', 'implement', 'verify', 'review', 'land']],
])('a verified change that is retried with the note %s goes through %j', (note, tasks) => {
  const world = new World();
  world.add({ verification: 'check' });
  for (world.tick(); world.state.job?.task !== 'review'; world.tick()) world.finish(0);
  world.handleCommand('block', 'F01');
  const before = tasksOf(world).length;

  world.record(handleCommand(world.state, { op: 'retry', id: 'F01', note }));
  world.settle();

  expect(tasksOf(world).slice(before)).toEqual(tasks);
  expect(world.state.features.get('F01').attempts).toBe(1);
});

test('an imported refactor that is done and green passes without a Worker', () => {
  const world = new World();
  world.add({ verification: 'check', kind: 'refactor', claimedDone: true });

  world.settle();

  expect(tasksOf(world)).not.toContain('implement');
  expect(world.state.features.get('F01').status.state).toBe('passing');
});

test('a feature that is named twice regresses once, and the green that was remembered for its command is gone', () => {
  const world = new World();
  world.add({ verification: 'check' });
  world.settle();
  const { state, team } = world;
  const queued = queueOneOff({ repo: null, state, team }, { task: 'recheck', featureIds: ['F01', 'f01'] });
  expect(queued).toMatchObject({ errand: { featureIds: ['F01'] } });
  state.greens = ['check', 'lint'].map((command) => ({ tree: 'tip', command, builds: false, testsPassed: null }));
  world.record([queued]);
  world.tick();

  const check = { featureId: 'F01', command: 'check', tree: 'tip', on: 'target', red: 'exited with code 1' };
  const outcome = { type: 'rechecked', target: 'start', results: [{ check, pinsOnTarget: true, stillLanded: true }] };
  world.deliver({ jobId: state.job.id, outcome, runs: [] });

  expect(state.features.get('F01').status).toMatchObject({ reason: 'regressed' });
  expect(state.greens.map(({ command }) => command)).toEqual(['lint']);
});

test('a new priority leaves a verified change as it is', () => {
  const world = new World();
  world.add({ verification: 'check' });
  for (world.tick(); world.state.job?.task !== 'review'; world.tick()) world.finish(0);
  const spec = { ...world.state.features.get('F01').spec, priority: 1 };

  world.record([{ type: 'feature_edited', featureId: 'F01', spec }]);
  world.settle();

  expect(tasksOf(world)).toEqual(['prove', 'implement', 'verify', 'review', 'land']);
});

test('approved edits do not spare a new verifier its proof', () => {
  const world = new World({ limits: { attempts: 1 } });
  world.add({ verification: 'check' });
  world.runUntil('workersEdit');
  expect(world.state.features.get('F01').status.reason).toBe('needs_approval');

  world.handleCommand('edit', 'F01');
  world.handleCommand('approve', 'F01');
  world.settle();

  expect(tasksOf(world).slice(3, 5)).toEqual(['prove', 'implement']);
});
