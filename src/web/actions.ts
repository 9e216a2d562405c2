import * as z from 'zod';
import { UsageError } from '../core/errors.ts';
import { KINDS } from '../core/kinds.ts';
import type { Command } from '../core/schema/command.ts';
import { submit } from '../daemon/rpc/submit.ts';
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
  z.object({ action: z.literal('add'), behavior: words, verify: words, after: words, kind: z.enum(KINDS).optional() }),
]);
type Form = z.infer<typeof Form>;

export type Action = Form['action'];

interface Plan {
  command: Command;
  /** Says what came of it, given the id that it touched. */
  describe(touched: string): string;
}

/** Submits the command that the CLI would, and says what came of it. */
export async function act({ project }: Site, body: unknown): Promise<string> {
  const form = Form.safeParse(body);
  if (!form.success) throw new UsageError(`That is no action of this page's. ${z.prettifyError(form.error)}`);
  const { command, describe } = planAction(form.data);
  const { ids, warnings } = await submit(project, command);
  return [describe(ids[0] ?? ''), ...warnings.map((warning) => `Warning: ${warning}`)].join('\n');
}

function planAction(form: Form): Plan {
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
    case 'add': {
      const { behavior, verify, after, kind } = form;
      const draft = { behavior, kind, verification: verify || undefined, dependsOn: after.match(/[^\s,]+/g) ?? [] };
      return { command: { op: 'add', drafts: [draft] }, describe: (touched) => `${touched} is queued.` };
    }
  }
}
