import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { endLeftovers, findPredecessor } from '../../daemon/leftovers.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { reachWriter } from '../../daemon/rpc/submit.ts';
import { findProject } from '../../files/project.ts';
import { processRow } from '../../process/tree.ts';
import { define } from '../define.ts';
import { print, warn } from '../terminal/output.ts';

const EXIT_WAIT_MS = 5000;
const POLL_MS = 5;

export function register(program: Command): void {
  define(program, 'stop', 'End the daemon once its running step is done', ['ctxd stop', 'ctxd stop --force'])
    .option('--force', 'interrupt the running step; its work is kept and no attempt is spent')
    .action(stop);
}

async function stop({ force = false }: { force?: boolean }): Promise<void> {
  const project = findProject();
  const writer = await reachWriter(project);
  if ('lock' in writer) {
    // A daemon that was killed may have left processes behind.
    const dead = findPredecessor(project);
    if (dead) await endLeftovers(dead, warn);
    writer.lock.release();
    return print('No daemon is running.');
  }
  const { connection } = writer;
  // A daemon that ends before it answers has done what was asked.
  await connection.ask({ op: 'stop', force }).catch(() => null);
  const { job } = (await observe(project)).state;
  if (job && !force) {
    warn(
      `Waiting for ${job.featureId ?? job.errandId} to finish its ${job.task} step. \`ctxd stop --force\` interrupts it.`,
    );
  }
  await connection.closed;
  const timeout = AbortSignal.timeout(EXIT_WAIT_MS);
  while (processRow(connection.pid) && !timeout.aborted) await sleep(POLL_MS);
  print('The daemon has stopped.');
}
