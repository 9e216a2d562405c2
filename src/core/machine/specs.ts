import { isDeepStrictEqual } from 'node:util';
import { messageOf, UsageError } from '../errors.ts';
import { ID_PATTERN, idGenerator } from '../ids.ts';
import { LIMITS } from '../limits.ts';
import type { Draft, Spec } from '../schema/feature.ts';
import type { DisputedEdit, PlannedTests } from '../schema/tests.ts';
import { findAgent, type Team, unknownAgent } from '../team.ts';
import { listed, oneLine } from '../text.ts';
import type { State } from './state.ts';

const DEFAULT_PRIORITY = 100;

/** Fills in ids and defaults. The pins are still to be captured. */
export function specsOf(state: State, drafts: readonly Draft[], team: Team): Spec[] {
  const ids = new Map([...state.features.keys()].map((id) => [id.toLowerCase(), id]));
  for (const { id } of drafts) {
    if (id === undefined) continue;
    assertFreeId(id, ids);
    ids.set(id.toLowerCase(), id);
  }
  assertRoomFor(state, drafts.length);
  const nextId = idGenerator(state, 'F', new Set(ids.keys()));
  return drafts.map((draft) => {
    const dependsOn = draft.dependsOn?.map((each) => ids.get(each.toLowerCase()) ?? each);
    return specOf({ ...draft, id: draft.id ?? nextId(), dependsOn }, team);
  });
}

export function specOf(draft: Draft & { id: string }, team: Team): Spec {
  const template = draft.kind === 'chore' || draft.journey ? null : team.verify.command;
  return {
    id: draft.id,
    behavior: draft.behavior.trim(),
    verification: draft.verification ?? template?.replaceAll('{id}', draft.id) ?? null,
    kind: draft.kind ?? 'create',
    dependsOn: [...new Set(draft.dependsOn)],
    priority: draft.priority ?? DEFAULT_PRIORITY,
    pins: [],
    expect: draft.expect ?? null,
    allow: draft.allow ?? [],
    scope: draft.scope ?? [],
    agent: draft.agent ?? null,
    notes: draft.notes ?? [],
    claimedDone: draft.claimedDone ?? false,
    source: draft.source ?? null,
    ...(draft.plan && { plan: draft.plan }),
    ...(draft.journey && { journey: true }),
  };
}

export function withPlannedTests(spec: Spec, { verification, pins, groundwork }: PlannedTests): Spec {
  const own = pins.map((pin) => ({ ...pin, by: 'planner' as const }));
  const others = spec.pins.filter(({ path, by }) => by !== 'planner' && !own.some((pin) => pin.path === path));
  return { ...spec, verification, pins: [...others, ...own], groundwork };
}

export function haveSameTests(one: Spec, other: Spec): boolean {
  const describe = ({ verification, pins, groundwork }: Spec): unknown[] => [
    verification,
    groundwork,
    pins.map(({ path, blob }) => `${path} ${blob}`).sort(),
  ];
  return isDeepStrictEqual(describe(one), describe(other));
}

/** A person has approved the Worker's version of these pins, which makes them that person's. */
export function withApprovedPins(spec: Spec, edits: readonly DisputedEdit[]): Spec {
  const pins = spec.pins.flatMap((pin) => {
    const edit = edits.find(({ path }) => path === pin.path);
    if (!edit) return pin;
    return edit.blob === null ? [] : { ...pin, blob: edit.blob, mode: edit.mode, digest: edit.digest, by: undefined };
  });
  return { ...spec, pins };
}

export function assertRoomFor(state: State, added: number): void {
  if (state.features.size + added <= LIMITS.features) return;
  throw new UsageError(`A repository can hold ${LIMITS.features} features. Free some with \`ctxd remove ID\`.`);
}

/** Checks new or edited features, alone and together with those that are there. */
export function assertValid(state: State, specs: readonly Spec[], team: Team): void {
  const all = new Map([...state.features].map(([id, { spec }]) => [id, spec]));
  for (const spec of specs) all.set(spec.id, spec);
  for (const spec of specs) {
    const problem = problemWith(spec, team) ?? unknownPrerequisite(spec, all, state);
    if (problem) throw new UsageError(specs.length > 1 ? `${spec.id}: ${problem}` : problem);
  }
  const cycle = findCycle(specs, all);
  if (cycle) {
    const path = cycle.length > 12 ? `${listed(cycle)}` : cycle.join(' → ');
    throw new UsageError(
      `These features would wait for each other in a cycle: ${path}. Drop one of the prerequisites.`,
    );
  }
}

function assertFreeId(id: string, taken: Map<string, string>): void {
  if (!ID_PATTERN.test(id)) {
    const rule = 'An id is 1 to 64 letters, digits, ".", "_" or "-", and starts with a letter or digit';
    throw new UsageError(`"${oneLine(id, 70)}" is not a valid id. ${rule}.`);
  }
  const holder = taken.get(id.toLowerCase());
  if (holder === undefined) return;
  throw new UsageError(`The id ${holder} is already taken. Choose another, or change it with \`ctxd edit ${holder}\`.`);
}

export function problemWith(
  { behavior, notes, verification, expect, agent, allow, scope }: Spec,
  team: Team,
): string | null {
  if (behavior === '') {
    return 'The behaviour is empty. Say what should work, as in `ctxd add "GET /health returns 200"`.';
  }
  if (Buffer.byteLength(behavior + notes.join('')) > LIMITS.behaviorBytes) {
    return `The behaviour and its notes pass the limit of ${LIMITS.behaviorBytes / 1024} KB. Split it with \`ctxd plan\`.`;
  }
  if (verification?.trim() === '') return 'The verification is empty. Give a command, or leave --verify out.';
  if (verification !== null && (Buffer.byteLength(verification) > LIMITS.commandBytes || verification.includes('\0'))) {
    return `The verification must be text of at most ${LIMITS.commandBytes / 1024} KB. Move it into a script.`;
  }
  if (agent !== null && !findAgent(team, agent)) return unknownAgent(agent, team);
  if ([...allow, ...scope].includes('')) return 'A glob is empty. Give one such as "src/**".';
  try {
    new RegExp(expect ?? '');
  } catch (error) {
    return `--expect takes a regular expression. ${messageOf(error)}.`;
  }
  return null;
}

function unknownPrerequisite(spec: Spec, all: Map<string, Spec>, state: State): string | null {
  const before = state.features.get(spec.id)?.spec.dependsOn ?? [];
  const unknown = spec.dependsOn.find((id) => !all.has(id) && !before.includes(id));
  if (unknown === undefined) return null;
  return `There is no feature "${oneLine(unknown, 70)}" to wait for. Add it first, or see \`ctxd status\`.`;
}

type Node = Pick<Spec, 'id' | 'dependsOn'>;

/** The search keeps a stack of its own, since a chain of thousands would overflow the call stack. */
export function findCycle(starts: readonly Node[], all: ReadonlyMap<string, Node>): string[] | null {
  const done = new Set<string>();
  for (const start of starts) {
    const stack = [{ id: start.id, waiting: [...start.dependsOn] }];
    const open = new Set([start.id]);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = top.waiting.pop();
      if (next === undefined) {
        done.add(top.id);
        open.delete(top.id);
        stack.pop();
      } else if (open.has(next)) {
        const path = [...open];
        return [...path.slice(path.indexOf(next)), next];
      } else if (!done.has(next)) {
        open.add(next);
        stack.push({ id: next, waiting: [...(all.get(next)?.dependsOn ?? [])] });
      }
    }
  }
  return null;
}
