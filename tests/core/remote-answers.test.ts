import { expect, test } from 'vitest';
import { answers } from '../../src/core/schema/remote.ts';

test("a remote Critic's answer counts only for the task that it was given", () => {
  const accepted = (task: string) =>
    ['reviewed', 'drift_judged', 'unusable', 'landed'].filter((type) => answers({ task }, { type }));

  expect(accepted('review')).toEqual(['reviewed', 'unusable']);
  expect(accepted('judge-drift')).toEqual(['drift_judged', 'unusable']);
  expect(accepted('verify')).toEqual([]);
});
