import { findingLine, fixFor } from '../findings.ts';
import { groupBy } from '../lists.ts';
import { type ConcernKind, type Feature, passingFeatures, type State } from '../machine/state.ts';
import type { Finding, Priority } from '../schema/outcome.ts';
import { count, listed, oneLine } from '../text.ts';

/** A person should read this landed feature, for these reasons, the weightiest first. */
export interface Look {
  id: string;
  reasons: string[];
}

export interface OpenFinding extends Finding {
  /** `ctxd fix` takes this number, which does not change when another finding is fixed. */
  number: number;
  /** This feature will put it right. */
  queuedAs: string | null;
}

interface Reason {
  weight: number;
  text: string;
}

const FINDING_WEIGHTS: Record<Priority, number> = { P0: 100, P1: 90, P2: 65, P3: 15 };
const QUEUED_FINDING_WEIGHT = 5;
const ASSUMPTION_WEIGHT = 40;
const CONCERNS: Record<ConcernKind, [weight: number, words: string]> = {
  deleted_test: [80, 'It deleted an old test'],
  changed_test: [70, 'It changed an old test'],
  weak_test: [60, 'Its test is weak: it passes when the code does nothing'],
  migration: [55, 'It has a migration'],
  dispute: [50, 'The Worker disputed its test'],
  protected_edit: [45, 'It has a protected edit that only the Critic confirmed'],
  dependency: [35, 'It adds a dependency'],
  left_out: [30, 'An edit was left out'],
  mutants: [25, 'Its test may be weak: it missed most of the faults that were tried'],
  flaky: [20, 'A check was flaky'],
  no_test: [10, 'It has no test of its own'],
};

/** Ranks the landed features that nobody has rated: by their weightiest reason, then by the next, then the latest first. */
export function worthALook(state: State): Look[] {
  const fixes = indexFixes(state);
  const assumptions = indexAssumptions(state);
  return unrated(state)
    .map((feature) => ({ id: feature.spec.id, reasons: listReasons(feature, fixes, assumptions.get(feature) ?? []) }))
    .filter(({ reasons }) => reasons.length > 0)
    .reverse()
    .sort((a, b) => compareReasons(a.reasons, b.reasons))
    .map(({ id, reasons }) => ({ id, reasons: reasons.map(({ text }) => text) }));
}

/** Says how many of the landed features that nobody has rated are worth a look, and how many need none. */
export function describeLooks(worth: number, unratedCount: number): string {
  if (unratedCount === 0) return '';
  const rest = unratedCount - worth;
  if (worth === 0) return `${count(rest, 'landed feature needs', 'landed features need')} no look`;
  const others = rest > 0 ? `; ${count(rest, 'needs', 'need')} no look` : '';
  return `Worth a look: ${count(worth, 'landed feature')}${others}`;
}

export function unrated(state: State): Feature[] {
  return passingFeatures(state).filter(({ approved }) => approved === null);
}

/** Lists the findings that a feature landed with, apart from those whose fix has landed too. */
export function openFindings(state: State, feature: Feature): OpenFinding[] {
  return listOpen(feature, indexFixes(state));
}

function listOpen({ concerns }: Feature, fixes: Map<string, Feature>): OpenFinding[] {
  return concerns
    .flatMap((concern) => (concern.kind === 'finding' ? concern.finding : []))
    .flatMap((finding, index) => {
      const fix = fixes.get(fixFor(finding).behavior);
      return fix?.status.state === 'passing' ? [] : { ...finding, number: index + 1, queuedAs: fix?.spec.id ?? null };
    });
}

/** The key is the behaviour, since the Planner may give a fix another kind. */
function indexFixes({ features }: State): Map<string, Feature> {
  return new Map([...features.values()].flatMap((each) => (each.spec.suggested ? [[each.spec.behavior, each]] : [])));
}

/** A plan's assumptions are pointed out once, with the first of its features that has landed. */
function indexAssumptions(state: State): Map<Feature, Reason[]> {
  const byPlan = groupBy(passingFeatures(state), ({ spec }) => spec.plan);
  return new Map(
    state.plans.flatMap(({ id, questions }) => {
      const [first] = byPlan.get(id) ?? [];
      const open = questions.filter(({ answer }) => !answer).length;
      const text = `Its plan rests on ${count(open, 'assumption')}, listed under ${id} in \`ctxd status\``;
      return first && open > 0 ? [[first, [{ weight: ASSUMPTION_WEIGHT, text }]]] : [];
    }),
  );
}

function listReasons(feature: Feature, fixes: Map<string, Feature>, assumptions: Reason[]): Reason[] {
  const findings = listOpen(feature, fixes).map(({ number, queuedAs, ...finding }) => ({
    weight: queuedAs ? QUEUED_FINDING_WEIGHT : FINDING_WEIGHTS[finding.priority],
    text: `Finding ${number}${queuedAs ? `, queued as ${queuedAs}` : ''}: ${findingLine(finding)}`,
  }));
  const others = feature.concerns.flatMap((concern) => {
    if (concern.kind === 'finding') return [];
    const [weight, words] = CONCERNS[concern.kind];
    const names = concern.names.map((name) => oneLine(name));
    return { weight, text: names.length > 0 ? `${words}: ${listed(names, 4)}` : words };
  });
  return [...findings, ...others, ...assumptions].sort((a, b) => b.weight - a.weight);
}

function compareReasons(ours: Reason[], theirs: Reason[]): number {
  for (let index = 0; index < Math.max(ours.length, theirs.length); index++) {
    const difference = (theirs[index]?.weight ?? 0) - (ours[index]?.weight ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}
