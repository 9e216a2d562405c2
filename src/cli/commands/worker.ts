import { type Command, Option } from 'commander';
import { REMOTE_ROLES, type RemoteRole } from '../../core/schema/remote.ts';
import { localTime } from '../../core/view/narrate.ts';
import { runRemoteWorker } from '../../daemon/remote/worker.ts';
import { assertNotInJob } from '../../daemon/rpc/submit.ts';
import { findProject } from '../../files/project.ts';
import { define, wholeNumber } from '../define.ts';
import { interruptible } from '../terminal/input.ts';
import { warn } from '../terminal/output.ts';

export function register(program: Command): void {
  define(program, 'worker', "Run another machine's checks, reviews and experiments from this clone", [
    'ctxd worker',
    'ctxd worker --role verifier --name big-box',
  ])
    .addOption(
      new Option('--role <role...>', 'serve only these roles (default: queue.remoteRoles)').choices(REMOTE_ROLES),
    )
    .option('--name <name>', 'what `ctxd status` calls it (default: host and pid)')
    .option('--lock <seconds>', 'how long after its death its job goes to another worker', wholeNumber, 20)
    .action(async ({ role, name, lock }: { role?: RemoteRole[]; name?: string; lock: number }) => {
      const project = findProject();
      assertNotInJob(project);
      const say = (line: string): void => warn(`${localTime(new Date().toISOString())}  ${line}`);
      await interruptible((signal) =>
        runRemoteWorker(project, { name, roles: role, lockSeconds: Math.max(lock, 1), signal, say }),
      );
    });
}
