import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';

/** Sets whether a child, with its pipes, is a reason for this process to stay. */
export function keepAlive(child: ChildProcess, wanted: boolean): void {
  for (const handle of [child, ...(child.stdio as unknown[] as Socket[])]) handle[wanted ? 'ref' : 'unref']();
}
