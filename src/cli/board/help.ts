import { table } from '../terminal/table.ts';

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
  ['p', 'Pause or resume the daemon'],
  ['q', 'Quit; the daemon goes on'],
];

export const HELP_LINES = table(KEYS, ' ').split('\n');
