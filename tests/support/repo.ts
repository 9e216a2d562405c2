import { onTestFinished } from 'vitest';
import { Scratch } from './scratch.ts';

/** A scratch repository that is removed when the test ends. For tests that start no daemon. */
export function repo(files?: Record<string, string>) {
  const scratch = new Scratch(files);
  onTestFinished(() => scratch.remove());
  return scratch;
}
