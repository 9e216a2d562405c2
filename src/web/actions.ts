import * as z from 'zod';
import { UsageError } from '../core/errors.ts';
import { featureNamed } from '../core/ids.ts';
import { KINDS } from '../core/kinds.ts';
import type { Command } from '../core/schema/command.ts';
import { excerpt, listed, shortCommit } from '../core/text.ts';
import { draftRemoval } from '../core/view/removal.ts';
import { submit } from '../daemon/rpc/submit.ts';
import { undoFeatures } from '../daemon/rpc/undo.ts';
import type { Site } from './site.ts';

const id = z.string();
/** A browser sends a field that was left empty, and may end its lines with CRLF. */
const words = z
  .string()
  .default('')
  .transform((text) => text.replaceAll('\r\n', '\n').trim());

const Form = z.discriminatedUnion('action', [
  z.object({ action: z.enum(['pause', 'resume']) }),
  z.object({ action: z.enum(['approve', 'reject']), id }),
  z.object({ action: z.enum(['retry', 'note']), id, note: words }),
  z.object({ action: z.literal('fix'), id, finding: z.coerce.number() }),
  z.object({ action: z.literal('undo'), id, dependents: words }),
  z.object({ action: z.literal('queue-removal'), id }),
  z.object({ action: z.literal('add'), behavior: words, verify: words, after: words, kind: z.enum(KINDS).optional() }),
]);
type Form = z.infer<typeof Form>;

export type Action = Form['action'];

interface PlannedAction {
  command: Command;
  /** Says what came of it, given the id that it touched. */
  describe(touched: string): string;
}

const OUTPUT_SHOWN = 1000;

/** Does what the CLI's command would, and says what came of it. Aborting `signal` withdraws an undo. */
export async function act(site: Site, body: unknown, signal: AbortSignal): Promise<string> {
  const form = Form.safeParse(body);
  if (!form.success) throw new UsageError(`That is no action of this page's. ${z.prettifyError(form.error)}`);
  if (form.data.action === 'undo') return undo(site, [form.data.id, ...splitIds(form.data.dependents)], signal);
  const { command, describe } = planAction(site, form.data);
  const { ids, warnings } = await submit(site.project, command);
  return [describe(ids[0] ?? ''), ...warnings.map((warning) => `Warning: ${warning}`)].join('\n');
}

/** The form names the dependents that the person saw, so one that has landed since is not taken back unasked. */
async function undo({ project }: Site, ids: string[], signal: AbortSignal): Promise<string> {
  const quietly = { signal, onEntry: () => {}, onNotice: () => {} };
  const result = await undoFeatures(project, { ids, withDependents: false }, quietly);
  if (result.undone) return `${shortCommit(result.commit)} takes back ${listed(result.featureIds)}.`;
  throw new UsageError(`${result.message}\n\n${excerpt(result.output, OUTPUT_SHOWN)}`.trimEnd());
}

function splitIds(text: string): string[] {
  return text.match(/[^\s,]+/g) ?? [];
}

function planAction({ live }: Site, form: Exclude<Form, { action: 'undo' }>): PlannedAction {
  const queued = (touched: string): string => `${touched} is queued.`;
  switch (form.action) {
    case 'pause':
      return { command: { op: 'pause' }, describe: () => 'Paused. A step that is running finishes.' };
    case 'resume':
      return { command: { op: 'resume' }, describe: () => 'Not paused any more.' };
    case 'approve':
      return {
        command: { op: 'approve', ids: [form.id] },
        describe: (touched) =>
          touched === form.id ? `${touched} is approved.` : `${form.id} is queued as ${touched}.`,
      };
    case 'reject':
      return { command: { op: 'reject', ids: [form.id] }, describe: (touched) => `${touched} is rejected.` };
    case 'retry':
      return {
        command: { op: 'retry', id: form.id, note: form.note || undefined },
        describe: (touched) => `${touched} is queued again.`,
      };
    case 'note':
      return {
        command: { op: 'note', id: form.id, note: form.note, now: false },
        describe: (touched) => `The note is added to ${touched}.`,
      };
    case 'fix':
      return { command: { op: 'fix', id: form.id, finding: form.finding }, describe: queued };
    case 'queue-removal':
      return { command: { op: 'add', drafts: [draftRemoval([featureNamed(live.state, form.id)])] }, describe: queued };
    case 'add': {
      const { behavior, verify, after, kind } = form;
      const draft = { behavior, kind, verification: verify || undefined, dependsOn: splitIds(after) };
      return { command: { op: 'add', drafts: [draft] }, describe: queued };
    }
  }
}
