import { LIMITS } from '../core/limits.ts';
import { appendTo } from '../core/lists.ts';
import { findCycle } from '../core/machine/specs.ts';
import type { ListEntry } from '../core/schema/task-list.ts';
import { oneLine } from '../core/text.ts';
import { EntryError } from './fields.ts';

const NAME_LENGTH = 200;

/**
 * Has each parent wait for its children, since an epic is done last, and tells each child what it is part of. A child
 * that itself waits for its parent, however indirectly, keeps that order. `parents` maps an entry's place to an id.
 */
export function linkParents(entries: readonly ListEntry[], parents: ReadonlyMap<string, string | undefined>): void {
  const byId = new Map(entries.map((entry) => [entry.draft.id?.toLowerCase(), entry]));
  byId.delete(undefined);
  const children = new Map<ListEntry, ListEntry[]>();
  const dependents = new Map<ListEntry, ListEntry[]>();
  const parentOf = (entry: ListEntry): ListEntry | undefined => {
    const parent = byId.get(parents.get(entry.where)?.toLowerCase());
    return parent === entry ? undefined : parent;
  };
  for (const entry of entries) {
    const parent = parentOf(entry);
    for (let above = parent, depth = 1; above; above = parentOf(above), depth++) {
      if (depth <= LIMITS.nesting) continue;
      throw new EntryError(entry.where, `its parents form a cycle, or nest deeper than ${LIMITS.nesting} levels.`);
    }
    if (parent) appendTo(children, parent, entry);
    for (const id of entry.draft.dependsOn ?? []) {
      const prerequisite = byId.get(id.toLowerCase());
      if (prerequisite) appendTo(dependents, prerequisite, entry);
    }
  }
  // Most lists have no such child, and one search for a cycle then spares a search for each parent.
  const nodes = new Map(
    entries.map((entry) => {
      const prerequisites = (entry.draft.dependsOn ?? []).flatMap((id) => byId.get(id.toLowerCase()) ?? []);
      const dependsOn = [...prerequisites, ...(children.get(entry) ?? [])].map(({ where }) => where);
      return [entry.where, { id: entry.where, dependsOn }];
    }),
  );
  const mayConflict = children.size > 0 && findCycle([...nodes.values()], nodes) !== null;
  for (const [parent, own] of children) {
    const later = new Set(mayConflict ? [parent] : []);
    for (const entry of later) for (const dependent of dependents.get(entry) ?? []) later.add(dependent);
    const earlier = own.filter((child) => !later.has(child));
    for (const child of earlier) appendTo(dependents, child, parent);
    const { draft } = parent;
    draft.dependsOn = [...new Set([...(draft.dependsOn ?? []), ...earlier.flatMap((child) => child.draft.id ?? [])])];
    for (const child of own) child.context = `Part of ${draft.id}: ${oneLine(draft.behavior, NAME_LENGTH)}`;
  }
}
