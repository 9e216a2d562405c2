import { realpathSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import * as z from 'zod';
import { Usage } from '../../core/schema/agent.ts';
import type { Project } from '../../files/project.ts';
import { hashOf } from '../lab/file.ts';
import { readRecords, recordsDir } from '../lab/records.ts';

/** Which prompt was sent, and from which state of the repository. */
export const Stamp = z.object({ promptHash: z.string(), commit: z.string(), dirty: z.boolean() });
export type Stamp = z.infer<typeof Stamp>;

/** One call. */
export const Row = z.object({
  at: z.string(),
  agent: z.string(),
  /** As it was asked for, and as the agent's CLI reported it. */
  model: z.string(),
  reportedModel: z.string().nullable(),
  ...Stamp.shape,
  run: z.number(),
  /** Why the call failed. It then has no metrics. */
  error: z.string().nullable(),
  metrics: z.record(z.string(), z.number().nullable()).nullable(),
  scoringHash: z.string(),
  durationMs: z.number().nullable(),
  usage: Usage.nullable(),
  output: z.string(),
});
export type Row = z.infer<typeof Row>;

const NAME_KEPT = 50;

/** Each experiment file has its own rows. */
export function rowsPath(project: Project, file: string): string {
  const place = hashOf(relative(project.root, realpathSync(file)));
  return join(recordsDir(project, 'measure'), `${basename(file).slice(0, NAME_KEPT)}-${place}.jsonl`);
}

export function readRows(path: string): Generator<Row> {
  return readRecords(path, Row);
}
