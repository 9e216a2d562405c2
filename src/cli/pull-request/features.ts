import { groupBy } from '../../core/lists.ts';
import type { Feature, State } from '../../core/machine/state.ts';
import { count, excerpt, listed, oneLine } from '../../core/text.ts';
import { receiptOf } from '../../core/view/receipt.ts';
import { describeLooks, unrated, worthALook } from '../../core/view/worth-a-look.ts';
import type { Project } from '../../files/project.ts';
import { indexReverts } from '../../git/reverts.ts';
import type { Loaded } from '../../journal/read.ts';
import { readEntries } from '../../journal/read.ts';
import { receiptText } from '../text/detail.ts';
import { fitted, inert, inertBlock, inertSpan } from './markdown.ts';
import type { Hosted } from './remote.ts';

export interface Commit {
  id: string;
  /** The id comes from the commit's trailer, and is empty without one. */
  featureId: string;
  message: string;
}

export interface Description {
  /** Every title that ctxd gives this pull request begins with this. */
  subject: string;
  title: string;
  featureIds: string[];
  body(room: number): string;
}

const TITLE_LENGTH = 100;
const BEHAVIOR_LENGTH = 1500;
const RECEIPT_LENGTH = 6000;
const LOOKS_SHOWN = 15;
const REASONS_SHOWN = 6;
const REASON_LENGTH = 300;

/** Describes the features among these commits, oldest first. Returns null if there are none. */
export function describeFeatures(
  project: Project,
  loaded: Loaded,
  commits: readonly Commit[],
  home: Hosted | null,
): Description | null {
  const { state } = loaded;
  const passedAt = groupBy(state.features.values(), ({ commit }) => commit);
  // After a rebase, only the trailer still tells a feature's commit.
  const featuresIn = ({ id, featureId }: Commit): Feature[] => {
    const named = state.features.get(featureId);
    return [...(named?.commit ? [named] : []), ...(passedAt.get(id) ?? [])];
  };
  const takenBack = findTakenBack(state, commits);
  const features = [...new Set(commits.flatMap(featuresIn))].filter((each) => !takenBack.features.includes(each));
  const first = features[0] ?? takenBack.features[0];
  if (!first) return null;

  const ids = new Set(commits.map(({ id }) => id));
  const others = commits.filter((commit) => featuresIn(commit).length === 0 && !takenBack.explains(commit)).length;
  const summary = [
    features.length > 0 &&
      `${count(features.length, 'feature')} from ctxd. A receipt lists the checks that ran on the commit it names.`,
    others > 0 && `This branch also holds ${count(others, 'commit')} with no receipt here.`,
  ];
  const headingOf = ({ spec, status }: Feature): string =>
    inertSpan(`${spec.id}: ${spec.behavior}`, TITLE_LENGTH) +
    (status.state === 'passing' ? '' : ' **no longer passes**');
  const parts = features.map((feature) => ({
    short: `- ${headingOf(feature)}`,
    full: () => `### ${headingOf(feature)}\n\n${evidence(project, loaded, feature, ids)}`,
  }));
  const issues = issueLines(features, state, home, takenBack.features).map((line) => ({ short: line }));
  const reverts = takenBack.features.map(({ spec }) => ({
    short: `- Taken back: ${inertSpan(`${spec.id}: ${spec.behavior}`, TITLE_LENGTH)}`,
  }));
  const lead = [...lookParts(state, features), { short: summary.filter(Boolean).join(' ') }].filter(
    ({ short }) => short,
  );
  const subject = inert(
    oneLine(`${features.length === 0 ? 'Take back ' : ''}${first.spec.id}: ${first.spec.behavior}`, TITLE_LENGTH),
  );
  return {
    subject,
    title: features.length <= 1 ? subject : `${subject} (and ${features.length - 1} more)`,
    featureIds: features.map(({ spec }) => spec.id),
    body: (room) => fitted([...lead, ...issues, ...reverts, ...parts], room),
  };
}

/** The log decides beside the state, since no daemon may have seen a person's revert yet. */
function findTakenBack(
  state: State,
  commits: readonly Commit[],
): { features: Feature[]; explains(commit: Commit): boolean } {
  const findRevert = indexReverts(commits.toReversed());
  const ids = new Set(commits.map(({ id }) => id));
  const own = groupBy(commits, ({ featureId }) => featureId);
  const features = [...state.features.values()].filter(({ spec, commit, landings, undone }) => {
    const last = own.get(spec.id)?.at(-1);
    if (commit === null) return last !== undefined || ids.has(undone?.by ?? '');
    return (
      landings.length > 0 &&
      findRevert(last && !landings.includes(last.id) ? last.id : (landings[0] ?? '')) !== undefined
    );
  });
  const reverts = new Set([
    ...commits.map(({ id, featureId }) => featureId && findRevert(id)),
    ...features.map(({ landings, undone }) => undone?.by ?? findRevert(landings[0] ?? '')),
  ]);
  const names = new Set(features.map(({ spec }) => spec.id));
  return { features, explains: ({ id, featureId }) => reverts.has(id) || names.has(featureId) };
}

function lookParts(state: State, features: readonly Feature[]): { short: string }[] {
  const ids = new Set(features.map(({ spec }) => spec.id));
  const looks = worthALook(state).filter(({ id }) => ids.has(id));
  const summary = describeLooks(looks.length, unrated(state).filter(({ spec }) => ids.has(spec.id)).length);
  const items = looks.slice(0, LOOKS_SHOWN).map(({ id, reasons }) => {
    const heading = inertSpan(`${id}: ${state.features.get(id)?.spec.behavior}`, TITLE_LENGTH);
    const lines = reasons.slice(0, REASONS_SHOWN).map((reason) => `  - ${inertSpan(reason, REASON_LENGTH)}`);
    const more = reasons.length > REASONS_SHOWN ? [`  - and ${reasons.length - REASONS_SHOWN} more`] : [];
    return [`- ${heading}`, ...lines, ...more].join('\n');
  });
  const rest = looks.slice(LOOKS_SHOWN).map(({ id }) => id);
  return [summary && `**${summary}.**`, ...items, rest.length > 0 ? `- Then ${listed(rest, 50)}` : ''].map((short) => ({
    short,
  }));
}

function evidence(project: Project, loaded: Loaded, { spec }: Feature, commits: ReadonlySet<string>): string {
  const receipt = receiptOf(readEntries(project, loaded, spec.id));
  const isCut = oneLine(`${spec.id}: ${spec.behavior}`, TITLE_LENGTH) !== `${spec.id}: ${spec.behavior}`;
  // Every earlier feature's verifier ran too, and listing them would grow with the square of the features.
  const checks = receipt?.checks.filter(({ stage }) => stage !== 'earlier') ?? [];
  const earlier = (receipt?.checks.length ?? 0) - checks.length;
  const lines = [
    isCut && `${excerpt(spec.behavior, BEHAVIOR_LENGTH)}\n`,
    receipt ? excerpt(receiptText({ ...receipt, checks, artifacts: [] }), RECEIPT_LENGTH) : 'No receipt is on record.',
    earlier > 0 && `earlier features: ${count(earlier, 'verifier run')}`,
    receipt && !commits.has(receipt.commit) && 'That commit has been rewritten since, as by a rebase.',
  ];
  return inertBlock(lines.filter(Boolean).join('\n'));
}

const ISSUE_URL = /^https?:\/\/(?:www\.)?([^/]+)\/([\w.-]+\/[\w.-]+)\/issues\/(\d+)\/?(?:[?#]\S*)?$/i;

/** Gives a line for each issue that these features came from. An issue that other features still work on is not closed. */
export function issueLines(
  features: readonly Feature[],
  state: State,
  home: Hosted | null,
  takenBack: readonly Feature[] = [],
): string[] {
  const issuesOf = (some: readonly Feature[]): Set<string> =>
    new Set(some.flatMap(({ spec }) => issueOf(spec.source, home) ?? []));
  const unfinished = issuesOf([
    ...takenBack,
    ...[...state.features.values()].filter(({ status }) => status.state !== 'passing'),
  ]);
  return [...issuesOf(features)].map((issue) => `${unfinished.has(issue) ? 'Part of' : 'Closes'} ${issue}`);
}

/** Names the issue for a pull request in `home`. `#7` alone would close the wrong one for another repository's issue. */
export function issueOf(source: string | null, home: Hosted | null): string | null {
  const text = source?.trim().toLowerCase() ?? '';
  if (/^#\d+$/.test(text)) return text;
  const [, host, repository, number] = ISSUE_URL.exec(text) ?? [];
  if (!host || (host !== 'github.com' && host !== home?.host.toLowerCase())) return null;
  const isHome = home === null || repository === `${home.owner}/${home.name}`.toLowerCase();
  return isHome ? `#${number}` : `${repository}#${number}`;
}
