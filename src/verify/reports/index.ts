export { runnerEnv } from './env.ts';
export { whyNotGreen } from './judge.ts';
export { readTests } from './read.ts';
export { reportOf } from './report.ts';
export type { ObservedTests } from './run.ts';
