import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Repository } from '../../src/git/repository.ts';
import { projectOf } from './project.ts';
import { Scratch } from './scratch.ts';

/** A scratch repository that is removed when the test ends. For tests that start no daemon. */
export function repo(files?: Record<string, string>) {
  const scratch = new Scratch(files);
  onTestFinished(() => scratch.remove());
  return scratch;
}

/** ctxd's handle on a scratch repository. Its git processes end with the test. */
export function repositoryOf(scratch: Scratch) {
  const repository = new Repository(projectOf(scratch));
  onTestFinished(() => repository.close());
  return repository;
}

/** An empty folder that is removed when the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'ctxd-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}
