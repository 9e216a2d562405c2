import { setTimeout as sleep } from 'node:timers/promises';
import { apply } from '../../core/machine/apply.ts';
import { restored } from '../../core/machine/state.ts';
import type { Entry } from '../../core/schema/events.ts';
import { type DaemonView, NO_DAEMON, type RemoteView } from '../../core/view/status.ts';
import type { Project } from '../../files/project.ts';
import type { Loaded } from '../../journal/read.ts';
import { followJournal } from '../../journal/read.ts';
import { loadState } from '../../journal/snapshot.ts';
import { connect, readAddress } from './connection.ts';
import type { Greeting } from './protocol.ts';

export interface Observation extends Loaded {
  daemon: DaemonView;
  remote?: RemoteView;
}

const TIMEOUT_MS = 2000;
const LOOK_AGAIN_MS = 500;

/** Reads the state as it is now: from the daemon's memory if one runs, else from the journal. It needs no lock. */
export async function observe(project: Project): Promise<Observation> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const connection = await connect(project, timeout);
  const answer = await connection?.ask({ op: 'state' }).catch(() => null);
  connection?.close();
  if (connection && answer) {
    return { state: restored(answer.state), bytes: answer.bytes, daemon: viewOf(connection), remote: answer.remote };
  }
  // Its socket took the connection, so it is there, only too busy to answer.
  const pid = timeout.aborted ? readAddress(project)?.pid : undefined;
  const daemon: DaemonView = pid ? { running: true, pid, backend: null } : NO_DAEMON;
  return { ...(await loadState(project)), daemon };
}

/** Polls the daemon for as long as this process lives, since the journal records neither its end nor a stall. */
export async function followDaemon(project: Project, onLook: (daemon: DaemonView) => void): Promise<never> {
  for (;;) {
    const connection = await connect(project);
    connection?.close();
    onLook(connection ? viewOf(connection) : NO_DAEMON);
    await sleep(LOOK_AGAIN_MS);
  }
}

/** Keeps a loaded state up to date, through restarts of the daemon. Returns the function that stops it. */
export function followState(
  project: Project,
  { state, bytes }: Loaded,
  onWrite: (entries: Entry[]) => void,
): () => void {
  return followJournal(project, bytes, (entries) => {
    for (const entry of entries) apply(state, entry);
    onWrite(entries);
  });
}

function viewOf({ pid, backend, stalled }: Greeting): DaemonView {
  return { running: true, pid, backend, stalled };
}
