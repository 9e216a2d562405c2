import { selectSkills } from '../context/skills.ts';
import { bullets, renderPrompt } from '../context/template.ts';
import { findingText } from '../core/findings.ts';
import { groupBy } from '../core/lists.ts';
import type { Prompt } from '../core/schema/agent.ts';
import type { JobOf } from '../core/schema/job.ts';
import type { CheckResult, Finding, LeftOut, Priority } from '../core/schema/outcome.ts';
import type { ReviewContext, Skill } from '../core/schema/skill.ts';
import type { EditKind, ProtectedEdit } from '../core/schema/tests.ts';
import { count, fenced, oneLine, plain } from '../core/text.ts';
import { kindOf } from '../files/path-kinds.ts';
import type { Reading } from './change.ts';
import type { Part } from './parts.ts';

/** The brief is all that a review's prompts say apart from the change itself. */
export type Brief = Pick<
  JobOf<'review'>,
  | 'base'
  | 'intent'
  | 'notes'
  | 'checks'
  | 'raised'
  | 'reply'
  | 'pinned'
  | 'plannerTests'
  | 'protectedEdits'
  | 'strength'
  | 'gatesOnly'
  | 'memory'
  | 'phase'
  | 'skills'
> & { blockOn: Priority[] };

/** The details of a try are kept apart from the brief, so that a cached answer still fits the next try. */
export interface TryDetails {
  persona: string;
  unusable: string | null;
}

/** A review that a command asked for has no feature to fill the rest of its brief. */
export const NO_FEATURE = {
  notes: [],
  checks: [],
  raised: [],
  reply: '',
  pinned: [],
  plannerTests: [],
  protectedEdits: [],
  strength: null,
  gatesOnly: false,
};

const WHAT_IT_DOES: Record<EditKind, string> = {
  test: 'changes a test that is already there',
  harness: 'changes how the checks or the install run',
  steering: 'changes what runs or instructs agents later',
  deletion: 'deletes a file that is not source',
  large: 'adds a file of more than 5 MB',
  suppression: 'turns a checker off for the whole file',
  detector: 'lets the code tell whether it runs under a test',
  source: 'changes source, in work that is meant to add no behaviour',
};

const OUTPUT_SHOWN = 1000;
/** Matches control characters other than tabs and line ends, and the marks that reorder text on screen. */
const INVISIBLE = /[^\P{Cc}\t\n\r]|\r(?!\n)|[\u2028-\u202e\u2066-\u2069]/gu;

/** Returns the function that writes a part's prompt. What all parts share is put together once. */
export function reviewPrompts(brief: Brief, reading: Reading): (index: number, details: TryDetails) => Prompt {
  const { parts, leftOut } = reading;
  const reviewContext = buildReviewContext(brief, reading);
  const shown = new Set(reviewContext.changedFiles);
  const pinned = brief.pinned.filter((path) => shown.has(path));
  const shared = {
    intent: brief.intent && fenced(brief.intent),
    notes: bullets(brief.notes),
    checks: checksText(brief.checks),
    pinned: nameList(pinned),
    plannerTests: nameList(brief.plannerTests.filter((path) => shown.has(path))),
    survivors: nameList(
      brief.strength?.mutants.survived.map((each) => `${each.file}:${each.line} ${each.description}`) ?? [],
    ),
    gatesOnly: brief.gatesOnly,
    memory: brief.memory,
    leftOut: leftOutText(leftOut),
    blockOn: brief.blockOn.join(', ') || 'none',
    parts: parts.length,
    inParts: parts.length > 1,
    allFiles: nameList(reviewContext.changedFiles),
  };
  return (index, { persona, unusable }) => {
    const part = parts[index] ?? { paths: [], diff: '' };
    const skills = selectSkills(brief.skills, { ...reviewContext, changedFiles: part.paths });
    const raised = brief.raised.filter(
      (finding) => concerns(finding, part) || (index === 0 && !shown.has(finding.file ?? '')),
    );
    const values = {
      ...shared,
      persona,
      change: brief.base !== null,
      audit: brief.base === null,
      part: index + 1,
      protectedEdits: editsText(editsInPart(brief.protectedEdits, reading, index)),
      skills: skills.map(skillText).join('\n\n'),
      raised: raised.length > 0 && fenced(raised.map(findingText).join('\n')),
      reply: raised.length > 0 && brief.reply && fenced(brief.reply),
      diff:
        part.diff === ''
          ? 'No file is left to show. Judge by the list above.'
          : fenced(showInvisible(part.diff), 'diff'),
      unusable: unusable && fenced(unusable),
    };
    return renderPrompt('review', values, [persona]);
  };
}

export function buildReviewContext(
  { phase, intent, checks }: Pick<Brief, 'phase' | 'intent' | 'checks'>,
  { parts }: Reading,
): ReviewContext {
  const changedFiles = [...new Set(parts.flatMap(({ paths }) => paths))];
  const hasTests = checks.length > 0 || changedFiles.some((path) => kindOf(path) === 'test');
  const availableContexts = [
    ...['diff', 'fullFile', 'repoConfig'],
    ...(intent ? ['intent', 'commitMessage'] : []),
    ...(hasTests ? ['tests'] : []),
  ];
  return { phase, changedFiles, availableContexts };
}

/** The first part also asks about the edits that no part shows. */
export function editsInPart(edits: readonly ProtectedEdit[], { parts }: Reading, index: number): ProtectedEdit[] {
  const partOf = ({ path, movedTo = path }: ProtectedEdit): number =>
    parts.findIndex(({ paths }) => paths.includes(path) || paths.includes(movedTo));
  return edits.filter((edit) => Math.max(partOf(edit), 0) === index);
}

function editsText(edits: ProtectedEdit[]): string {
  const lines = edits.map(({ path, kind, blob, movedTo, by, needed }) => {
    const action =
      kind === 'test' && blob === null
        ? movedTo
          ? `moves a test to ${movedTo}`
          : 'deletes a test'
        : WHAT_IT_DOES[kind];
    return oneLine(
      `${JSON.stringify(path)}: the ${by}'s edit ${action}. The checks ${needed ? 'fail' : 'also pass'} without it.`,
      1000,
    );
  });
  return lines.length > 0 ? fenced(lines.join('\n')) : '';
}

function concerns({ file }: Finding, { paths }: Part): boolean {
  return file !== null && paths.includes(file);
}

function skillText({ id, name, instructions }: Skill): string {
  return `## ${name || id}\n\n${instructions}`;
}

function checksText(checks: CheckResult[]): string {
  const own = checks.filter(({ stage }) => stage !== 'earlier');
  const earlier = checks.length - own.length;
  const texts = own.map(({ stage, command, tests, flaky, output }) => {
    const facts = [stage, 'green', tests && `${count(tests.passed, 'test')} passed`, flaky && 'red on its first run'];
    const title = `$ ${oneLine(command, OUTPUT_SHOWN)}  (${facts.filter(Boolean).join(', ')})`;
    return `${title}\n${plain(output).slice(-OUTPUT_SHOWN)}`.trimEnd();
  });
  if (earlier > 0) texts.push(`Green too: the verifiers of ${count(earlier, 'earlier feature')}.`);
  return texts.length > 0 ? fenced(texts.join('\n\n')) : '';
}

/** A long list is counted by folder, so that a large build cannot crowd a file out of the list unseen. */
function leftOutText(leftOut: LeftOut[]): string {
  const placeOf = (path: string): string => (leftOut.length > NAMES_SHOWN ? path.replace(/\/.*/s, '/') : path);
  const groups = groupBy(leftOut, ({ path, reason }) => `${placeOf(path)} (${reason})`);
  const lines = [...groups].flatMap(([title, files]) =>
    files.length > 1 ? `${title}: ${files.length} files` : files.map(({ path, reason }) => `${path} (${reason})`),
  );
  return nameList(lines);
}

/** Invisible characters are shown by their code, since they can make a line read as something other than what runs. */
function showInvisible(diff: string): string {
  const codeOf = (character: string): string => character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  return diff.replace(INVISIBLE, (character) => `<U+${codeOf(character)}>`);
}

const NAMES_SHOWN = 200;
const NAME_CHARACTERS = 300;

/** File names are the author's text, so a prompt gets them in a fenced block, one a line. */
export function nameList(names: readonly string[]): string {
  const lines = names.slice(0, NAMES_SHOWN).map((name) => oneLine(name, NAME_CHARACTERS));
  if (names.length > NAMES_SHOWN) lines.push(`and ${names.length - NAMES_SHOWN} more`);
  return lines.length > 0 ? fenced(lines.join('\n')) : '';
}
