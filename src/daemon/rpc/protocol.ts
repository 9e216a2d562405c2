import * as z from 'zod';
import type { StoredState } from '../../core/machine/state.ts';
import { Command } from '../../core/schema/command.ts';
import { ExperimentJob } from '../../core/schema/experiment.ts';
import type { ExperimentReport } from '../../core/schema/remote.ts';
import type { Imported } from '../../core/schema/task-list.ts';
import type { RemoteView } from '../../core/view/status.ts';

/**
 * The control socket carries one JSON value a line. The daemon greets, the client asks once, and the daemon answers. A
 * client that got no greeting has sent nothing, so it can safely try again.
 */
export interface Greeting {
  pid: number;
  backend: 'redis' | 'embedded' | null;
  /** The daemon may be waiting out an error, such as a full disk, that the journal cannot record. */
  stalled?: string;
}

export const Request = z.discriminatedUnion('op', [
  z.object({ op: z.literal('state') }),
  /** `root` is the checkout that the command was typed in. `env` only serves to know that shell's secrets. */
  z.object({
    op: z.literal('command'),
    command: Command,
    root: z.string(),
    env: z.record(z.string(), z.string().optional()).default({}),
  }),
  z.object({ op: z.literal('stop'), force: z.boolean() }),
  z.object({ op: z.literal('slots') }),
  /** The answer comes when the job ends. Hanging up withdraws it. */
  z.object({ op: z.literal('experiment'), job: ExperimentJob }),
]);
export type Request = z.infer<typeof Request>;

export interface Acknowledgement {
  /** The command made or touched these. */
  ids: string[];
  warnings: string[];
  /** The journal was this long just before the command, so a client that follows it from here misses nothing. */
  from: number;
  /** An import says what became of each entry. */
  imported?: Imported[];
}

export interface Answers {
  state: { state: StoredState; bytes: number; remote?: RemoteView };
  command: Acknowledgement;
  stop: null;
  slots: number;
  experiment: ExperimentReport;
}

export type Response = { value: unknown } | { error: string; usage: boolean };
