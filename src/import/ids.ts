import { ID_PATTERN, idGenerator } from '../core/ids.ts';
import type { State } from '../core/machine/state.ts';
import type { Draft } from '../core/schema/feature.ts';
import type { ListEntry, TaskList } from '../core/schema/task-list.ts';
import { oneLine } from '../core/text.ts';
import { warningAbout } from './fields.ts';
import { isSameTracker, isTracked, type Matches } from './match.ts';

/** A stem leaves room for a suffix within an id's 64 characters. */
const STEM_LENGTH = 56;

/** Returns each entry's draft with the id that its feature has or gets, and with its prerequisites under theirs. */
export function assignIds(
  state: State,
  list: TaskList,
  matches: Matches,
  warnings: string[],
): Map<ListEntry, Draft & { id: string }> {
  const ids = chooseIds(state, list, matches, warnings);
  const byKey = new Map<string, string>();
  // A repeated id stands for its first entry, and an exact spelling goes before another letter case.
  const latestFirst = list.entries.toReversed();
  for (const entry of latestFirst) byKey.set(entry.draft.id?.toLowerCase() ?? '', ids.get(entry) ?? '');
  for (const entry of latestFirst) byKey.set(entry.draft.id ?? '', ids.get(entry) ?? '');
  // Only ctxd's own format and a tracker can know of features outside the file.
  const outside = list.format === 'ctxd' ? [...state.features.keys()] : [];
  for (const id of outside) if (!byKey.has(id.toLowerCase()) && !byKey.has(id)) byKey.set(id.toLowerCase(), id);
  for (const feature of isTracked(list) ? state.features.values() : []) {
    const key = isSameTracker(list, feature) && feature.spec.origin?.key?.toLowerCase();
    if (key && !byKey.has(key)) byKey.set(key, feature.spec.id);
  }

  const leftOut = new Set(list.leftOut);
  const dropped = { leftOut: [] as string[], unknown: [] as string[], itself: [] as string[] };
  const resolve = (key: string, id: string): string[] => {
    const found = byKey.get(key) ?? byKey.get(key.toLowerCase());
    if (found && found !== id) return [found];
    if (found) dropped.itself.push(id);
    else dropped[leftOut.has(key) ? 'leftOut' : 'unknown'].push(`${id} on ${oneLine(key, 70)}`);
    return [];
  };
  const drafts = list.entries.map((entry): [ListEntry, Draft & { id: string }] => {
    const id = ids.get(entry) ?? '';
    return [entry, { ...entry.draft, id, dependsOn: entry.draft.dependsOn?.flatMap((key) => resolve(key, id)) }];
  });
  warnings.push(
    ...warningAbout(dropped.unknown, 'A dependency on an unknown entry is dropped'),
    ...warningAbout(dropped.leftOut, 'A dependency on an entry that was left out is dropped'),
    ...warningAbout(dropped.itself, 'A dependency of an entry on itself is dropped'),
  );
  return new Map(drafts);
}

function chooseIds(state: State, { entries }: TaskList, matches: Matches, warnings: string[]): Map<ListEntry, string> {
  const ids = new Map([...matches].map(([entry, { spec }]) => [entry, spec.id]));
  const takenBefore = new Set([...state.features.keys()].map((id) => id.toLowerCase()));
  const taken = new Set(takenBefore);
  const give = (entry: ListEntry, id: string): string => {
    ids.set(entry, id);
    taken.add(id.toLowerCase());
    return id;
  };
  // Those that can keep their ids go first, so that no made-up id gets in their way.
  for (const entry of entries) {
    const { id = '' } = entry.draft;
    if (!ids.has(entry) && ID_PATTERN.test(id) && !taken.has(id.toLowerCase())) give(entry, id);
  }

  const nextId = idGenerator(state, 'F', taken);
  const lastSuffix = new Map<string, number>();
  const freeId = (stem: string): string => {
    let suffix = lastSuffix.get(stem) ?? 1;
    const spelled = (): string => (suffix === 1 ? stem : `${stem}-${suffix}`);
    while (taken.has(spelled().toLowerCase())) suffix++;
    lastSuffix.set(stem, suffix);
    return spelled();
  };
  const renamed = { missing: [] as string[], invalid: [] as string[], repeated: [] as string[], taken: [] as string[] };
  for (const entry of entries.filter((each) => !ids.has(each))) {
    const key = entry.draft.id;
    const stem = nearestValidId(key ?? '');
    const id = give(entry, stem === '' ? nextId() : freeId(stem));
    if (key === undefined) renamed.missing.push(`${entry.where} is ${id}`);
    else if (!ID_PATTERN.test(key)) renamed.invalid.push(`"${oneLine(key, 40)}" is ${id}`);
    else renamed[takenBefore.has(key.toLowerCase()) ? 'taken' : 'repeated'].push(`${key} is ${id}`);
  }
  // Many lists have no ids at all, which is nothing to warn of.
  const hasIds = entries.some(({ draft }) => draft.id !== undefined);
  warnings.push(
    ...warningAbout(hasIds ? renamed.missing : [], 'The id is missing, so one is given'),
    ...warningAbout(renamed.invalid, 'An id holds 1 to 64 letters, digits, ".", "_" or "-", so another is given'),
    ...warningAbout(renamed.repeated, 'The id is repeated in the file, so another is given'),
    ...warningAbout(renamed.taken, 'The id belongs to a different feature, which stays as it is, so another is given'),
  );
  return ids;
}

function nearestValidId(key: string): string {
  const words = key.match(/[A-Za-z0-9][A-Za-z0-9._-]*/g) ?? [];
  return words.join('-').slice(0, STEM_LENGTH);
}
