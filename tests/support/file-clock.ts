import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Scratch } from './scratch.ts';

/** File times may move in steps of milliseconds, and a rewrite of the same size within one step cannot be seen. */
export async function nextFileTime({ base }: Scratch) {
  const probe = join(base, 'clock');
  const now = () => {
    writeFileSync(probe, 'tick');
    return statSync(probe, { bigint: true }).ctimeNs;
  };
  const before = now();
  await expect.poll(now, { interval: 1 }).toBeGreaterThan(before);
}
