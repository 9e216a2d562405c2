import * as z from 'zod';
import { OneOffJob } from './events.ts';
import { Draft } from './feature.ts';
import { TaskList } from './task-list.ts';

const id = z.string();

/** These commands need nothing but the state, so the pure core handles them. */
export const StateCommand = z.discriminatedUnion('op', [
  z.object({ op: z.literal('pause') }),
  z.object({ op: z.literal('resume') }),
  z.object({ op: z.literal('remove'), id }),
  z.object({ op: z.literal('block'), id, reason: z.string() }),
  z.object({ op: z.literal('retry'), id, note: z.string().optional() }),
  z.object({ op: z.literal('note'), id, note: z.string(), now: z.boolean() }),
  z.object({ op: z.literal('note_all'), note: z.string() }),
  z.object({ op: z.literal('drop_note'), number: z.number() }),
  z.object({ op: z.literal('answer'), id, answers: z.array(z.string()) }),
  z.object({ op: z.literal('reject'), ids: z.array(id) }),
  z.object({ op: z.literal('cancel_errand'), id }),
]);
export type StateCommand = z.infer<typeof StateCommand>;

/** Everything that a person can ask ctxd to change. */
export const Command = z.discriminatedUnion('op', [
  ...StateCommand.options,
  z.object({ op: z.literal('add'), drafts: z.array(Draft) }),
  z.object({ op: z.literal('import'), list: TaskList }),
  z.object({ op: z.literal('edit'), id, changes: Draft.partial() }),
  z.object({ op: z.literal('approve'), ids: z.array(id) }),
  z.object({ op: z.literal('fix'), id, finding: z.number().optional() }),
  z.object({ op: z.literal('errand'), errand: OneOffJob }),
]);
export type Command = z.infer<typeof Command>;
