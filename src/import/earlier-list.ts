import type { Feature, State } from '../core/machine/state.ts';
import type { Origin } from '../core/schema/feature.ts';
import type { TaskList } from '../core/schema/task-list.ts';
import { areAlike } from './likeness.ts';
import { digest } from './merge.ts';

/** The features that one task list has given. */
export interface EarlierList {
  id: string;
  features: (Feature & { spec: { origin: Origin } })[];
}

/** A file this short may be rewritten whole and still be the same list. */
const SHORT_LIST = 2;

/**
 * The list that this one is a later version of. The path alone cannot tell, since files move and since a new `prd.json`
 * takes the old one's place, with the same ids. Under the same path and title a third of the entries must be recognisable; from
 * anywhere else, half must be the same to the letter.
 */
export function earlierList(state: State, list: TaskList): EarlierList | undefined {
  const candidates = listsOf(state, list.format).reverse();
  // Issues are known by their addresses, so all listings of them are parts of one list.
  if (candidates.length === 0 || list.format === 'github') return candidates[0];
  const prints = list.entries.map(({ draft }) => ({ text: digest(draft.behavior), notes: draft.notes?.map(digest) }));
  const scored = candidates.map((earlier) => {
    const size = Math.min(earlier.features.length, list.entries.length);
    const origins = earlier.features.map(({ spec }) => spec.origin);
    const texts = new Set(origins.map(({ fields }) => fields.behavior));
    const wholes = new Set(origins.map(({ fields, notes }) => `${fields.behavior}${notes}`));
    const same = prints.filter(({ text }) => texts.has(text));
    const identical = same.filter(({ text, notes = [] }) => wholes.has(`${text}${notes}`)).length;
    const sameFile =
      list.file !== null && origins.some(({ file, title }) => file === list.file && title === list.title);
    const isRecognisable = (): boolean =>
      same.length * 3 >= size || (same.length + reworded(earlier, list)) * 3 >= size;
    const fits = sameFile ? size <= SHORT_LIST || isRecognisable() : identical > 0 && identical * 2 >= size;
    return { earlier, fits, score: same.length + identical + Number(sameFile) };
  });
  return scored.filter(({ fits }) => fits).sort((a, b) => b.score - a.score)[0]?.earlier;
}

function listsOf(state: State, format: TaskList['format']): EarlierList[] {
  const lists = new Map<string, EarlierList>();
  for (const feature of state.features.values()) {
    if (!isImported(feature) || feature.spec.origin.format !== format) continue;
    const id = feature.spec.origin.list;
    const list = lists.get(id) ?? { id, features: [] };
    list.features.push(feature);
    lists.set(id, list);
  }
  return [...lists.values()];
}

function isImported(feature: Feature): feature is EarlierList['features'][number] {
  return feature.spec.origin !== undefined;
}

/** How many entries are an edit of the feature that has their id or, without one, their place. */
function reworded({ features }: EarlierList, { entries }: TaskList): number {
  const byKey = new Map(features.map(({ spec }, index) => [spec.origin.key ?? index, spec.behavior]));
  return entries.filter(({ draft }, index) => {
    const before = byKey.get(draft.id ?? index) ?? '';
    return before !== draft.behavior && areAlike(before, draft.behavior);
  }).length;
}
