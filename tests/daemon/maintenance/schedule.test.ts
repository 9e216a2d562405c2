import { expect, onTestFinished, test, vi } from 'vitest';
import { emptyState } from '../../../src/core/machine/state.ts';
import { DriftWatch } from '../../../src/daemon/maintenance/drift/watch.ts';
import { Maintenance } from '../../../src/daemon/maintenance/maintenance.ts';
import { Repository } from '../../../src/git/repository.ts';
import { projectOf } from '../../support/project.ts';
import { repo } from '../../support/repo.ts';

const MINUTE_MS = 60_000;

test('a resident daemon checks drift at its start, once the target settles, every so often while busy, and daily', async () => {
  const repository = new Repository(projectOf(repo()));
  vi.useFakeTimers({ toFake: ['Date'] });
  const checks = vi.spyOn(DriftWatch.prototype, 'run');
  onTestFinished(() => {
    vi.useRealTimers();
    checks.mockRestore();
    repository.close();
  });
  const listeners = [];
  const state = { ...emptyState(), target: { branch: 'main', commit: 'main' } };
  const team = { drift: { enabled: true, agent: null }, notify: { command: null, webhook: null } };
  const maintenance = new Maintenance(
    {
      repo: repository,
      journal: { state, onEntry: (listener) => listeners.push(listener) },
      teams: { current: () => team },
      mode: 'start',
      warn: expect.unreachable,
    },
    () => {},
  );
  onTestFinished(() => maintenance.close());
  const emit = (entry) => {
    for (const listener of listeners) listener(entry);
  };
  const land = () => {
    state.target.commit += '^0';
    emit({ type: 'feature_passed' });
  };
  const checksAfter = async (ms) => {
    vi.setSystemTime(Date.now() + ms);
    while (!(await maintenance.atRest())) await new Promise(setImmediate);
    return checks.mock.calls.length;
  };

  expect(await checksAfter(0)).toBe(1);
  for (let landing = 0; landing < 40; landing++) {
    land();
    expect(await checksAfter(100)).toBe(1);
  }
  expect(await checksAfter(5000)).toBe(2);

  vi.setSystemTime(Date.now() + 11 * MINUTE_MS);
  land();
  state.job = { id: 'job-1' };
  emit({ type: 'job_started', featureId: 'F01' });
  await expect.poll(() => checks.mock.calls.length).toBe(3);
  state.job = null;

  expect(await checksAfter(23 * 60 * MINUTE_MS)).toBe(3);
  expect(await checksAfter(61 * MINUTE_MS)).toBe(4);
});
