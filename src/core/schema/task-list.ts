import * as z from 'zod';
import { Draft } from './feature.ts';

export const ListEntry = z.object({
  /** Its place in the file, such as "line 12" or "entry 3". */
  where: z.string(),
  /** `id` and `dependsOn` are as the file has them: perhaps missing, invalid, repeated or unknown. */
  draft: Draft,
  /** What it is part of, where the file shows that. It replaces the list's context. */
  context: z.string().optional(),
  /** How many hidden pins it has that the file does not name. */
  unnamedPins: z.number().optional(),
});
export type ListEntry = z.infer<typeof ListEntry>;

/** A task list of any format, as it was read. */
export const TaskList = z.object({
  format: z.enum([
    'ctxd',
    'anthropic',
    'harness',
    'ralph',
    'taskmaster',
    'speckit',
    'checklist',
    'beads',
    'github',
    'prd',
    'plan',
    'kiro',
    'backlog',
    'jira',
    'linear',
    'csv',
  ]),
  /** From the top of the checkout. Null for standard input. */
  file: z.string().nullable(),
  title: z.string().optional(),
  entries: z.array(ListEntry),
  /** What the document says of the whole, which each new feature gets as a note. */
  context: z.string().optional(),
  /** The ids of cancelled and deleted entries. */
  leftOut: z.array(z.string()),
});
export type TaskList = z.infer<typeof TaskList>;

/** What became of an entry. `kept` is a feature that has started, and so did not take the file's edits. */
export interface Imported {
  id: string;
  behavior: string;
  verification: string | null;
  dependsOn: string[];
  claimedDone: boolean;
  priority: number;
  notes: string[];
  source: string | null;
  change: 'added' | 'updated' | 'unchanged' | 'kept';
}
