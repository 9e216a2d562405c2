import { setTimeout as sleep } from 'node:timers/promises';
import { type DaemonView, NO_DAEMON } from '../../core/view.ts';
import { connect } from '../../daemon/control/connection.ts';
import type { Project } from '../../files/project.ts';

const LOOK_AGAIN_MS = 500;

/** Tells when a daemon comes or goes, for as long as this process lives. A daemon's end is no journal entry. */
export async function followDaemon(project: Project, onChange: (daemon: DaemonView) => void): Promise<never> {
  for (;;) {
    const connection = await connect(project);
    if (connection) {
      onChange({ running: true, pid: connection.pid, backend: connection.backend });
      // A stopping daemon waits for every client that has not spoken yet.
      await connection.ask({ op: 'state' }).catch(() => {});
      await connection.closed;
    }
    onChange(NO_DAEMON);
    await sleep(LOOK_AGAIN_MS);
  }
}
