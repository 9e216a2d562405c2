import { join } from 'node:path';
import type { Project } from '../../files/project.ts';
import { readIfPresent } from '../../files/read.ts';
import { replaceFile } from '../../files/write.ts';

/** The last daemon to start here. It may be long gone: only an answer on its socket shows that it runs. */
export interface Address extends Project {
  pid: number;
  /** In the process table's clock ticks. */
  startedAt: number | null;
  /** Recorded, because a shell and a service may disagree about XDG_RUNTIME_DIR. */
  socket: string;
}

export function readAddress(project: Project): Address | null {
  try {
    return JSON.parse(readIfPresent(addressPath(project)) ?? 'null');
  } catch {
    return null;
  }
}

export function writeAddress(address: Address): void {
  replaceFile(addressPath(address), JSON.stringify(address));
}

function addressPath(project: Project): string {
  return join(project.dataDir, 'daemon.json');
}
