import { rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type * as z from 'zod';
import { parseObject } from '../core/json.ts';
import { DAY_MS } from '../core/limits.ts';
import { pathsIn } from '../files/folder.ts';
import { digestOf } from '../files/hash.ts';
import type { Project } from '../files/project.ts';
import { readIfPresent } from '../files/read.ts';
import { replaceFile } from '../files/write.ts';

const KEPT_MS = 7 * DAY_MS;

/**
 * Keeps the answers that an unfinished review has paid for, so that the next try asks only for the rest. Losing them
 * costs money and nothing else. They lie in the folder that the sandbox hides from agents.
 */
export class AnswerCache {
  private readonly folder: string;

  constructor(project: Project, review: unknown) {
    this.folder = join(project.stateDir, 'reviews', digestOf(review));
  }

  get<Schema extends z.ZodType>(question: unknown, schema: Schema): z.output<Schema> | undefined {
    return schema.safeParse(parseObject(readIfPresent(this.pathOf(question)) ?? '')).data;
  }

  set(question: unknown, answer: object): void {
    replaceFile(this.pathOf(question), JSON.stringify(answer));
  }

  /** Once a review is whole, asking for it again means a fresh one. Reviews that were given up long ago go too. */
  discard(): void {
    rmSync(this.folder, { recursive: true, force: true });
    for (const other of pathsIn(dirname(this.folder))) {
      if (Date.now() - statSync(other).mtimeMs > KEPT_MS) rmSync(other, { recursive: true, force: true });
    }
  }

  private pathOf(question: unknown): string {
    return join(this.folder, `${digestOf(question)}.json`);
  }
}
