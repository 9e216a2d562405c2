import { expect, test } from 'vitest';
import { World } from './world.ts';

const MINUTE = 60_000;

/** A world whose Worker is running. */
function atWork(file = {}) {
  const world = new World(file);
  world.add({ id: 'F01', verification: 'check' });
  for (world.tick(); world.state.job?.task !== 'implement'; world.tick()) world.finish(0);
  return world;
}

function hitLimit(world: World, retryAt: string | null) {
  const { id, agent } = world.state.job;
  const outcome = { type: 'trouble', reason: 'rate_limit', message: 'Limit.', agent, retryAt };
  world.deliver({ jobId: id, outcome, runs: [] });
  world.tick();
}

/** Lets the pause run out, and returns how many minutes it lasted. */
function waitOut(world: World) {
  const until = new Date(world.state.pause.until);
  const minutes = (until.getTime() - world.now.getTime()) / MINUTE;
  world.now = until;
  world.tick();
  world.tick();
  return minutes;
}

test('with no reset time the wait doubles up to an hour, and the sixteenth limit in a row needs a person', () => {
  const world = atWork();
  const waits = [];
  for (hitLimit(world, null); world.state.pause.until; hitLimit(world, null)) waits.push(waitOut(world));

  expect(waits).toEqual([1, 2, 4, 8, 16, 32, ...Array(9).fill(60)]);
  expect(world.state.pause.message).toContain('ctxd resume');
  expect(world.state.features.get('F01').attempts).toBe(0);
});

test('a reset time in the past is believed once, so it makes no hot loop', () => {
  const world = atWork();
  hitLimit(world, '2020-01-01T00:00:00Z');
  expect(world.state.job.task).toBe('implement');
  hitLimit(world, '2020-01-01T00:00:00Z');
  expect(waitOut(world)).toBe(2);
});

test("a budget is used up by costs that add up to it, whatever their rounding, and the day's ends at midnight", () => {
  const world = atWork({ limits: { dayUsd: 0.8 } });
  for (let run = 0; run < 8; run++) {
    const { id: jobId, ...step } = world.state.job;
    world.record([{ type: 'job_abandoned', jobId, ...step, runs: [{ usage: { costUsd: 0.1 } }] }]);
    world.tick();
  }
  expect(world.state.pause.reason).toBe('budget');

  waitOut(world);

  expect([world.now.getHours(), world.now.getMinutes()]).toEqual([0, 0]);
  expect(world.state.job.task).toBe('implement');
});
