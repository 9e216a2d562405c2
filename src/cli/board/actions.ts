import type { Command } from '../../core/schema/command.ts';
import { hasFindingToFix, needsPerson, takesApproval } from '../../views/overview.ts';
import type { KeyHint } from '../terminal/layout.ts';
import { table } from '../terminal/table.ts';
import type { Item } from './items.ts';

/** An action names its feature and waits for Enter, since rows move while a person types. */
interface Action {
  question: string;
  /** Returns null where the answer means "never mind". */
  command(answer: string): Command | null;
  done: string;
}

interface Binding {
  key: KeyHint;
  appliesTo(item: Item): boolean;
  action(item: Item): Action;
}

const takesNotes = ({ feature }: Item): boolean => feature !== null && feature.state !== 'passing';
const awaitsApproval = ({ feature }: Item): boolean => feature === null || feature.blocked?.reason === 'needs_approval';
const takesDecision = ({ feature }: Item): boolean => feature === null || takesApproval(feature);

const BINDINGS: Binding[] = [
  { key: ['a', 'approve'], appliesTo: takesDecision, action: (item) => decision('approve', item) },
  {
    key: ['r', 'retry'],
    appliesTo: ({ feature }) => feature !== null && needsPerson(feature),
    action: ({ id }) => ({
      question: `Retry ${id}, with a note if you like`,
      command: (note) => ({ op: 'retry', id, note: note || undefined }),
      done: `${id} is queued again.`,
    }),
  },
  { key: ['n', 'note'], appliesTo: takesNotes, action: ({ id }) => note(id, false) },
  {
    key: ['N', 'note now'],
    appliesTo: ({ feature }) => feature?.state === 'active' && feature.phase !== 'prove',
    action: ({ id }) => note(id, true),
  },
  {
    key: ['f', 'fix'],
    appliesTo: ({ look }) => look !== undefined && hasFindingToFix(look),
    action: ({ id }) => ({
      question: `Queue a fix for the gravest finding of ${id}? [Y/n, or a finding's number]`,
      command: (answer) => {
        if (/^\d+$/.test(answer)) return { op: 'fix', id, finding: Number(answer) };
        return /^(y|yes|)$/i.test(answer) ? { op: 'fix', id } : null;
      },
      done: `The finding of ${id} is queued as a feature.`,
    }),
  },
  { key: ['x', 'reject'], appliesTo: takesDecision, action: (item) => decision('reject', item) },
];

export function keysFor(item: Item | undefined): KeyHint[] {
  return BINDINGS.filter(({ appliesTo }) => item && appliesTo(item)).map(({ key }) => key);
}

/** Returns the action, or why this key does nothing here, or null for a key that has no action. */
export function actionFor(pressed: string, item: Item): Action | string | null {
  const binding = BINDINGS.find(({ key }) => key[0] === pressed);
  if (!binding) return null;
  if (binding.appliesTo(item)) return binding.action(item);
  const { feature } = item;
  const state = feature ? (feature.blocked?.reason ?? feature.phase ?? feature.state) : 'suggested';
  return `"${binding.key[1]}" does not apply to ${item.id} (${state}).`;
}

function note(id: string, now: boolean): Action {
  return {
    question: now ? `Restart ${id} with the note` : `Note for ${id}`,
    command: (text) => (text ? { op: 'note', id, note: text, now } : null),
    done: now ? `${id} goes on with the note, and keeps its files.` : `The note is in every later prompt for ${id}.`,
  };
}

function decision(op: 'approve' | 'reject', item: Item): Action {
  const { id, feature } = item;
  const what = feature && awaitsApproval(item) ? `what ${id} waits for` : id;
  return {
    question: `${op === 'approve' ? 'Approve' : 'Reject'} ${what}? [Y/n]`,
    command: (answer) => (/^(y|yes|)$/i.test(answer) ? { op, ids: [id] } : null),
    done: `${op === 'approve' ? 'Approved' : 'Rejected'} ${what}.`,
  };
}

const KEYS = [
  ['↑ ↓  j k', 'Move or scroll'],
  ['PgUp PgDn', 'By a screen; Space too'],
  ['Home End  g G', 'To the start or the end'],
  ['/', 'Find by id, state or words'],
  ['Enter', 'Open: attempts, failure output, findings'],
  ['d', 'Open the diff'],
  ['l', 'Open the log'],
  ['Tab ← →', 'Change the page of an open feature'],
  ['Esc', 'Go back, or show every feature again'],
  ['n', 'Add a note to every later prompt'],
  ['N', 'Restart the attempt with a note; files stay'],
  ['r', 'Retry a blocked feature'],
  ['a', 'Approve a suggestion, edits or a landing'],
  ['x', 'Reject one'],
  ['f', 'Make a finding of a landed feature a feature'],
  ['p', 'Pause or resume the daemon'],
  ['q', 'Quit; the daemon goes on'],
];

export const HELP_LINES = table(KEYS, ' ').split('\n');
