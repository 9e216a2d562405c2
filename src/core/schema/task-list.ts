import * as z from 'zod';
import { Draft } from './feature.ts';

export const ListEntry = z.object({
  /** Its place in the file, such as "line 12" or "entry 3". */
  where: z.string(),
  /** `id` and `dependsOn` are as the file has them: perhaps missing, invalid, repeated or unknown. */
  draft: Draft,
  /** Where the file shows what the entry is part of, that replaces the list's context. */
  context: z.string().optional(),
  /** The entry has this many hidden pins that the file does not name. */
  unnamedPins: z.number().optional(),
});
export type ListEntry = z.infer<typeof ListEntry>;

/** Every format is read into this one shape. */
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
  /** Each new feature gets what the document says of the whole as a note. */
  context: z.string().optional(),
  /** The entries with these ids were cancelled or deleted. */
  leftOut: z.array(z.string()),
});
export type TaskList = z.infer<typeof TaskList>;

/**
 * An import says what became of each entry. `kept` is a feature that has started, and so did not take the file's edits.
 */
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
