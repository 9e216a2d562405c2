// Stands in for a daemon: opens the queues, runs one job, and closes them when its input ends.
import { join } from 'node:path';
import { openLocalQueues } from '../../src/queue/open.ts';

const base = process.argv[2];
const project = { key: 'test', stateDir: join(base, 'state'), runtimeDir: join(base, 'run', 'key') };
const queues = await openLocalQueues(project, null, console.error);
const { signal } = new AbortController();
void queues.byName.get('critic').send('never served', { signal });
await queues.byName.get('worker').serve(async () => 'ran');
console.log(await queues.byName.get('worker').send({}, { signal }));
process.stdin.resume().on('end', async () => {
  await queues.close();
  // This fires only if something else keeps the process alive.
  setTimeout(() => console.log('lingering'), 1500).unref();
});
