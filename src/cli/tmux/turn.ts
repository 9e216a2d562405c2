import { closeSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { makeRuntimeDir, type Project } from '../../files/project.ts';

interface Native {
  waitForLock(descriptor: number): Promise<void>;
}

/** Two terminals that attach at the same moment would each add the windows that they find missing. */
export async function mutex<Value>(project: Project, work: () => Promise<Value>): Promise<Value> {
  const native: Native = createRequire(import.meta.url)('fs-native-extensions');
  makeRuntimeDir(project);
  const descriptor = openSync(join(project.runtimeDir, 'tmux.lock'), 'a');
  try {
    await native.waitForLock(descriptor);
    return await work();
  } finally {
    closeSync(descriptor);
  }
}
