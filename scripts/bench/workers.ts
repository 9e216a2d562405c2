import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProgram } from '../../src/process/run.ts';
import { freePort } from '../../tests/support/free-port.ts';
import { addRemote, startWorker } from '../../tests/support/remote.ts';
import { BUILDS_IT, Story } from '../../tests/support/story.ts';
import type { Row } from './measure.ts';

const TASKS = 8;
const MODEL_SECONDS = 4;

/** Times an A/B run of 16 trials whose agent waits as a model does, on one worker and on four. */
export async function benchWorkers(): Promise<Row[]> {
  const story = new Story({ team: { dispatch: { autoCritic: { enabled: false } }, verify: { regression: 'off' } } });
  const port = await freePort();
  const options = ['--bind', '127.0.0.1', '--port', String(port), '--save', ''];
  const server = spawn(findProgram('valkey-server') ?? 'redis-server', options, { cwd: story.base, stdio: 'ignore' });
  const workers: ReturnType<typeof startWorker>[] = [];
  const timeWith = async (count: number): Promise<number> => {
    while (workers.length < count) workers.push(startWorker(story, `worker${workers.length}`));
    while ((await story.status()).workers.length < count) await sleep(200);
    const experiment = {
      name: `On ${count}`,
      control: { strategy: 'none' },
      test: { strategy: 'map' },
      repetitions: 1,
    };
    story.write({ 'ab.json': JSON.stringify(experiment) });
    const start = performance.now();
    await story.ok('ab', 'ab.json', '--yes');
    return performance.now() - start;
  };
  try {
    for (let task = 1; task <= TASKS; task++) await story.add(`F${task}`);
    await story.run();
    story.script('worker', `sleep ${MODEL_SECONDS}; ${BUILDS_IT}`);
    addRemote(story, { url: `redis://127.0.0.1:${port}` });
    await story.ok('start', '-d');
    const [one, four] = [await timeWith(1), await timeWith(4)];
    const detail = `${Math.round(four)} ms against ${Math.round(one)} ms`;
    return [{ name: 'An A/B run on four workers, against one', ratio: four / one, bar: 0.33, detail }];
  } finally {
    await story.ctxd('stop', '--force');
    for (const { child } of workers) child.kill();
    await Promise.all(workers.map(({ exited }) => exited));
    server.kill();
    story.remove();
  }
}
