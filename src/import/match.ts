import { appendTo, groupBy } from '../core/lists.ts';
import type { Feature, State } from '../core/machine/state.ts';
import type { Draft, Origin } from '../core/schema/feature.ts';
import type { ListEntry, TaskList } from '../core/schema/task-list.ts';
import { ALIKE, areAlike, likeness, wordsIn } from './likeness.ts';
import { digest, hasStarted } from './merge.ts';

/** Taking a new entry for an edit of started work would lose the entry, so that needs more in common. */
const ALIKE_IF_STARTED = 0.8;
/** An edited entry is looked for only this far from its place among the unmatched, which keeps the search linear. */
const REACH = 100;

export type Matches = Map<ListEntry, Feature>;

/** Finds the feature that each entry already is. Each rule pairs off some of what the surer rules have left. */
export function matchEntries(state: State, list: TaskList, earlier: EarlierList | undefined): Matches {
  const matches: Matches = new Map();
  const all = [...state.features.values()];
  const known: Feature[] = earlier?.features ?? [];
  const pair = (features: Feature[], ofFeature: KeyOf<Feature>, ofDraft: KeyOf<Draft>): void =>
    pairByKey(matches, list.entries, features, ofFeature, ofDraft);
  if (all.length === 0) return matches;

  if (list.format === 'github') {
    // Any two listings of a repository's issues may overlap, and only one may have been asked for the URLs.
    const address: KeyOf<Feature> = ({ spec }) => spec.source;
    const number: KeyOf<Feature> = ({ spec }) => spec.source?.replace(/.*\/issues\//, '#');
    pair(all, address, ({ source }) => source);
    pair(all, address, ({ id }) => id?.replace('GH-', '#'));
    pair(all, number, ({ source }) => source);
    return matches;
  }
  if (isTracked(list)) {
    pairByTrackedId(matches, list, known);
    return matches;
  }
  const key: KeyOf<Feature> = ({ spec }) => spec.origin?.key;
  const text: KeyOf<Feature> = ({ spec }) => spec.origin?.fields.behavior;
  const keyAndText: KeyOf<Feature> = (each) => `${key(each)}${text(each)}`;
  const whole: KeyOf<Feature> = (each) => `${keyAndText(each)}${each.spec.origin?.notes}`;
  pair(known, whole, ({ id = null, behavior, notes = [] }) => `${id}${digest(behavior)}${notes.map(digest)}`);
  pair(known, keyAndText, ({ id = null, behavior }) => `${id}${digest(behavior)}`);
  // Texts are paired before ids, since putting an entry in may have renumbered those after it.
  pair(known, text, ({ behavior }) => digest(behavior));
  pair(known, key, ({ id }) => id);
  if (list.format === 'ctxd') pairByOwnId(matches, list.entries, state);
  pairByWords(matches, list.entries, known);
  return matches;
}

/** A tracker's ids mean the same in every export, so all exports are parts of one list, which may overlap. */
export function isTracked({ format }: TaskList): boolean {
  return format === 'jira' || format === 'linear' || format === 'backlog';
}

function pairByTrackedId(matches: Matches, list: TaskList, known: readonly Feature[]): void {
  const pair = (features: readonly Feature[], withText: boolean): void =>
    pairByKey(
      matches,
      list.entries,
      features,
      ({ spec: { origin } }) =>
        `${origin?.key?.toLowerCase() ?? ''} ${withText || !origin?.key ? origin?.fields.behavior : ''}`,
      ({ id, behavior }) => `${id?.toLowerCase() ?? ''} ${withText || !id ? digest(behavior) : ''}`,
    );
  pair(known, true);
  pair(
    known.filter((feature) => isSameTracker(list, feature)),
    false,
  );
}

/** Each Backlog.md folder counts from `task-1`, and moves its files between subfolders. */
export function isSameTracker({ format, file }: TaskList, { spec: { origin } }: Feature): boolean {
  if (origin?.format !== format) return false;
  const home = (path: string): string =>
    path.replace(/(?:^|\/)[^/]*\.(?:md|markdown)$/i, '').replace(/(?:^|\/)(?:tasks|drafts|completed)$/, '');
  return format !== 'backlog' || file === null || origin.file === null || home(file) === home(origin.file);
}

type KeyOf<Item> = (item: Item) => string | null | undefined;

function pairByKey(
  matches: Matches,
  entries: readonly ListEntry[],
  features: readonly Feature[],
  ofFeature: KeyOf<Feature>,
  ofDraft: KeyOf<Draft>,
): void {
  const waiting = new Map<string, Feature[]>();
  for (const feature of unmatched(matches, features).reverse()) {
    const key = ofFeature(feature);
    if (key) appendTo(waiting, key, feature);
  }
  if (waiting.size === 0) return;
  for (const entry of entries) {
    const feature = matches.has(entry) ? undefined : waiting.get(ofDraft(entry.draft) ?? '')?.pop();
    if (feature) matches.set(entry, feature);
  }
}

/** An export names features by their own ids. So may a stranger's list, which is why the id alone is not enough. */
function pairByOwnId(matches: Matches, entries: readonly ListEntry[], { features }: State): void {
  const free = new Set(unmatched(matches, [...features.values()]));
  const namesakes = entries.flatMap((entry) => {
    const feature = features.get(entry.draft.id ?? '');
    return feature ? { entry, feature, same: feature.spec.behavior === entry.draft.behavior } : [];
  });
  const mostAreSame = namesakes.filter(({ same }) => same).length * 2 >= namesakes.length;
  for (const { entry, feature, same } of namesakes) {
    if (matches.has(entry) || !free.has(feature)) continue;
    const { behavior, verification, origin } = feature.spec;
    const signs = [
      same || areAlike(behavior, entry.draft.behavior),
      verification === (entry.draft.verification ?? null),
    ];
    const isEdit = mostAreSame ? signs.includes(true) : !origin && !signs.includes(false);
    if (!same && !isEdit) continue;
    matches.set(entry, feature);
    free.delete(feature);
  }
}

/** Pairs reworded entries without ids, the likeliest pairs first. */
function pairByWords(matches: Matches, entries: readonly ListEntry[], known: readonly Feature[]): void {
  const features = unmatched(matches, known).map((feature) => ({ feature, words: wordsIn(feature.spec.behavior) }));
  if (features.length === 0) return;
  const pairs = entries
    .filter((entry) => !matches.has(entry))
    .flatMap((entry, place) => {
      const words = wordsIn(entry.draft.behavior);
      const start = Math.max(0, Math.min(place, features.length) - REACH);
      return features
        .slice(start, start + 2 * REACH)
        .filter(({ feature }) => entry.draft.id === undefined || feature.spec.origin?.key === null)
        .map(({ feature, words: before }) => ({ entry, feature, score: likeness(before, words) }))
        .filter(({ feature, score }) => score >= (hasStarted(feature) ? ALIKE_IF_STARTED : ALIKE));
    });
  const taken = new Set<Feature>();
  for (const { entry, feature } of pairs.sort((a, b) => b.score - a.score)) {
    if (matches.has(entry) || taken.has(feature)) continue;
    matches.set(entry, feature);
    taken.add(feature);
  }
}

export function unmatched(matches: Matches, features: readonly Feature[]): Feature[] {
  const taken = new Set(matches.values());
  return features.filter((feature) => !taken.has(feature));
}

/** An earlier list holds the features that one task list has given. */
interface EarlierList {
  id: string;
  features: (Feature & { spec: { origin: Origin } })[];
}

/** A file this short may be rewritten whole and still be the same list. */
const SHORT_LIST = 2;

/**
 * Returns the list that this one is a later version of. The path alone cannot tell, since files move and since a new
 * `prd.json` takes the old one's place, with the same ids. Under the same path and title a third of the entries must be
 * recognisable; from anywhere else, half must be the same to the letter.
 */
export function earlierList(state: State, list: TaskList): EarlierList | undefined {
  const candidates = findLists(state, list.format).reverse();
  // Issues are known by their addresses, so all listings of them are parts of one list.
  if (candidates.length === 0 || list.format === 'github' || isTracked(list)) return candidates[0];
  const digests = list.entries.map(({ draft }) => ({ text: digest(draft.behavior), notes: draft.notes?.map(digest) }));
  const scored = candidates.map((earlier) => {
    const size = Math.min(earlier.features.length, list.entries.length);
    const origins = earlier.features.map(({ spec }) => spec.origin);
    const texts = new Set(origins.map(({ fields }) => fields.behavior));
    const wholes = new Set(origins.map(({ fields, notes }) => `${fields.behavior}${notes}`));
    const same = digests.filter(({ text }) => texts.has(text));
    const identical = same.filter(({ text, notes = [] }) => wholes.has(`${text}${notes}`)).length;
    const sameFile =
      list.file !== null && origins.some(({ file, title }) => file === list.file && title === list.title);
    const isRecognisable = (): boolean =>
      same.length * 3 >= size || (same.length + countReworded(earlier, list)) * 3 >= size;
    const fits = sameFile ? size <= SHORT_LIST || isRecognisable() : identical > 0 && identical * 2 >= size;
    return { earlier, fits, score: same.length + identical + Number(sameFile) };
  });
  return scored.filter(({ fits }) => fits).sort((a, b) => b.score - a.score)[0]?.earlier;
}

function findLists(state: State, format: TaskList['format']): EarlierList[] {
  const imported = [...state.features.values()].filter(isImported).filter(({ spec }) => spec.origin.format === format);
  return [...groupBy(imported, ({ spec }) => spec.origin.list)].map(([id, features]) => ({ id, features }));
}

function isImported(feature: Feature): feature is EarlierList['features'][number] {
  return feature.spec.origin !== undefined;
}

/** Returns how many entries are an edit of the feature that has their id or, without one, their place. */
function countReworded({ features }: EarlierList, { entries }: TaskList): number {
  const byKey = new Map(features.map(({ spec }, index) => [spec.origin.key ?? index, spec.behavior]));
  return entries.filter(({ draft }, index) => {
    const before = byKey.get(draft.id ?? index) ?? '';
    return before !== draft.behavior && areAlike(before, draft.behavior);
  }).length;
}
