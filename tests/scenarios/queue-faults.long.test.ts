import { dirname, join } from 'node:path';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { SERVER } from '../support/machine.ts';
import { daemonAddress } from '../support/promises.ts';
import { BUILDS_IT, happened, noted, type Story, scenario, until } from '../support/scenario.ts';

const withRedis = test.skipIf(!SERVER);
const WAITS = `echo started >> "$NOTES/started"; ${until('go-$CTXD_FEATURE_ID')}; ${BUILDS_IT}`;

/** The daemon's private server, and the Worker's queue on it. */
async function startOnRedis(story: Story) {
  story.env.CTXD_QUEUE = '';
  await story.ok('start', '-d');
  const { socket, key } = daemonAddress(story);
  const redis = new Redis(join(dirname(socket), 'queue.sock'), { maxRetriesPerRequest: null }).on('error', () => {});
  const queue = new Queue('worker', { connection: redis, prefix: `ctxd:ctxd-${key}` }).on('error', () => {});
  onTestFinished(() => redis.disconnect());
  return { redis, queue };
}

withRedis('Redis is flushed or killed, under a running job and a waiting one, and each agent runs once', async () => {
  const story = scenario({ agents: { worker: WAITS } });
  const { redis, queue } = await startOnRedis(story);
  const flush = () => redis.flushall();
  const kill = async () => process.kill(Number(/process_id:(\d+)/.exec(await redis.info('server'))[1]), 'SIGKILL');

  for (const [index, fault] of [flush, kill].entries()) {
    const id = `F0${index + 1}`;
    await queue.pause();
    await story.add(id);
    await expect.poll(() => queue.count()).toBe(1);
    await fault();
    await noted(story, 'started', index + 1);
    await fault();
    story.release(`go-${id}`);
    await happened(story, { type: 'feature_passed', featureId: id });
  }

  expect(story.calls('implement').map(({ featureId }) => featureId)).toEqual(['F01', 'F02']);
});

withRedis('a queue that stops answering pauses the daemon as infrastructure, and runs no agent', async () => {
  const story = scenario();
  const { redis, queue } = await startOnRedis(story);
  await queue.pause();
  await story.add('F01');
  await expect.poll(() => queue.count()).toBe(1);

  await redis.client('PAUSE', 8000, 'ALL');

  await happened(story, {
    type: 'paused',
    reason: 'infrastructure',
    message: expect.stringContaining('did not answer'),
  });
  expect(story.calls()).toEqual([]);
});

withRedis('a job that comes again, for a running, finished or removed feature, runs no agent', async () => {
  const story = scenario({ agents: { worker: WAITS } });
  const { queue } = await startOnRedis(story);
  const again = (data) => queue.add('worker', data, { removeOnComplete: true });
  const jobs = [];
  for (const [index, id] of ['F01', 'F02'].entries()) {
    await story.add(id);
    await noted(story, 'started', index + 1);
    jobs.push((await queue.getActive())[0].data);
    await again(jobs[index]);
    story.release('go-F01');
  }
  await story.ok('remove', 'F02');
  const tip = story.git('rev-parse', 'main');

  for (const job of jobs) await again(job);

  await expect.poll(() => queue.getJobCountByTypes('waiting', 'active')).toBe(0);
  expect(story.calls('implement')).toHaveLength(2);
  expect(story.git('rev-parse', 'main')).toBe(tip);
});
