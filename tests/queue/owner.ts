// Stands in for a daemon: opens the queues, runs one job, and closes them when its input ends.
import { join } from 'node:path';
import { openQueues } from '../../src/queue/queues.ts';

const base = process.argv[2];
const project = { stateDir: join(base, 'state'), runtimeDir: join(base, 'run', 'key') };
const queues = await openQueues({
  project,
  url: null,
  name: 'test',
  marker: 'CTXD_TEST',
  onLost() {},
  onError: console.error,
});
await queues.serve('worker', async () => console.log('ran'));
await queues.add('worker', 'first', {});
await queues.add('critic', 'never-served', {});
process.stdin.resume().on('end', async () => {
  await queues.close();
  // This fires only if something else keeps the process alive.
  setTimeout(() => console.log('lingering'), 1500).unref();
});
