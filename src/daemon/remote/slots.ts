import { basename, join } from 'node:path';
import { pathsIn } from '../../files/folder.ts';
import type { Project } from '../../files/project.ts';
import { type Lock, tryLock } from '../../journal/lock.ts';

/** Each `ctxd worker` has folders of its own, and a lock that keeps others out of them. */
interface Slot {
  project: Project;
  lock: Lock;
}

const SLOT_NAME = /^worker\d+$/;

/** Several workers, and a daemon too, may run in one clone, so each takes folders of its own. */
export function claimSlot(clone: Project): Slot {
  for (let number = 1; ; number++) {
    const slot = tryClaim(clone, `worker${number}`);
    if (slot) return slot;
  }
}

/** Claims every slot that has been used, and that no worker has now. */
export function claimIdleSlots(clone: Project): Slot[] {
  const names = pathsIn(clone.stateDir).map((path) => basename(path));
  return names.filter((name) => SLOT_NAME.test(name)).flatMap((name) => tryClaim(clone, name) ?? []);
}

function tryClaim(clone: Project, name: string): Slot | null {
  const project = {
    ...clone,
    key: `${clone.key}_${name}`,
    dataDir: join(clone.dataDir, name),
    stateDir: join(clone.stateDir, name),
  };
  const lock = tryLock(project);
  return lock && { project, lock };
}
