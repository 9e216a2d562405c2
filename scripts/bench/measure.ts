import { spawnSync } from 'node:child_process';
import { median } from 'simple-statistics';
import type { Scratch } from '../../tests/support/scratch.ts';

/** A row is one line of the benchmark's table. Without a bar it is only reported. */
export interface Row {
  name: string;
  ratio: number;
  bar?: number;
  unit?: string;
  /** The detail gives the times behind the ratio. */
  detail?: string;
}

/** Returns milliseconds. The scratch environment has no NODE_EXTRA_CA_CERTS, which would slow a baseline and flatter a ratio. */
export function timeOf(project: Scratch, [program, ...args]: string[], exitCode = 0): number {
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, { cwd: project.root, env: project.env, maxBuffer: 2 ** 30 });
  if (status !== exitCode) throw new Error(`${program} ${args.join(' ').slice(0, 200)} exited ${status}:\n${stderr}`);
  return performance.now() - start;
}

/** Compares the medians of alternating runs, so that other load on the machine slows both sides alike. */
export async function compare(
  rounds: number,
  ours: () => Promise<number> | number,
  baseline: () => Promise<number> | number,
): Promise<Pick<Row, 'ratio' | 'detail'>> {
  const pairs: [number, number][] = [];
  for (let round = 0; round < rounds; round++) pairs.push([await ours(), await baseline()]);
  const [a, b] = [median(pairs.map(([first]) => first)), median(pairs.map(([, second]) => second))];
  return { ratio: a / b, detail: `${Math.round(a)} ms against ${Math.round(b)} ms` };
}

export function nodeStart(project: Scratch): number {
  return timeOf(project, [process.execPath, '-e', '0']);
}
