import type { Command } from 'commander';
import * as z from 'zod';
import { CtxdError, messageOf, UsageError } from '../../core/errors.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject } from '../../files/project.ts';
import { detach } from '../../process/run.ts';
import { define } from '../define.ts';
import { print, warn } from '../terminal/output.ts';
import { attach, Tmux } from '../tmux.ts';

const StartReport = z.union([
  z.object({ pid: z.number(), notices: z.array(z.string()) }),
  z.object({ error: z.string(), usage: z.boolean() }),
]);
type StartReport = z.infer<typeof StartReport>;

const DETACHED = 'CTXD_DETACHED';

export function register(program: Command): void {
  define(program, 'start', 'Run the daemon until it is stopped', ['ctxd start', 'ctxd start -d', 'ctxd start --tmux'])
    .option('-d, --detach', 'run in the background, and return once it is ready')
    .option('--tmux', 'run in the background, unless a daemon already does, then `ctxd attach`')
    .action(async (flags: { detach?: boolean; tmux?: boolean }) => {
      if (flags.tmux) await startWithTmux();
      else if (flags.detach) await startDetached();
      else if (process.env[DETACHED]) await runDetached();
      else await (await import('../foreground.ts')).runInForeground(findProject(), 'start');
    });
}

async function startWithTmux(): Promise<void> {
  const project = findProject();
  // tmux is looked for first, so that nothing is started where there is none.
  const tmux = new Tmux(project);
  if (!(await observe(project)).daemon.running) await startDetached();
  await attach(tmux);
}

async function startDetached(): Promise<void> {
  const project = findProject();
  const started = StartReport.safeParse(await detach(['start'], { ...process.env, [DETACHED]: '1' })).data;
  if (!started) {
    throw new CtxdError(`The daemon ended as it started. See ${project.dataDir}/daemon.log, or run \`ctxd start\`.`);
  }
  if ('error' in started) throw new (started.usage ? UsageError : CtxdError)(started.error);
  for (const notice of started.notices) warn(notice);
  print(
    `ctxd is running (pid ${started.pid}). Follow it with \`ctxd watch\` or \`ctxd attach\`, and end it with \`ctxd stop\`.`,
  );
}

async function runDetached(): Promise<void> {
  delete process.env[DETACHED];
  const notices: string[] = [];
  const tell = (message: StartReport): unknown => process.connected && process.send?.(message, () => {});
  try {
    const { runAlone } = await import('../foreground.ts');
    await runAlone(findProject(), {
      mode: 'start',
      onNotice: (notice) => process.connected && notices.push(notice),
      onReady: () => tell({ pid: process.pid, notices }),
    });
  } catch (error) {
    tell({ error: messageOf(error), usage: error instanceof UsageError });
    throw error;
  }
}
