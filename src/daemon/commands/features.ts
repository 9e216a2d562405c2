import { UsageError } from '../../core/errors.ts';
import { fixFor } from '../../core/findings.ts';
import { featureNamed, findFeature, ID_PATTERN, idGenerator } from '../../core/ids.ts';
import { approveFeature, findSuggestion, interrupt } from '../../core/machine/commands.ts';
import { assertValid, specsOf } from '../../core/machine/specs.ts';
import type { State } from '../../core/machine/state.ts';
import type { Event } from '../../core/schema/events.ts';
import type { Draft, Pin, Spec, Suggestion } from '../../core/schema/feature.ts';
import type { Team } from '../../core/team.ts';
import { listed } from '../../core/text.ts';
import { draftFor } from '../../core/view/feature-list.ts';
import { openFindings } from '../../core/view/worth-a-look.ts';
import type { Repository } from '../../git/repository.ts';
import { verifierFilesNamedIn } from '../../verify/named-files.ts';
import { capturePins } from '../../verify/pins/capture.ts';
import { pinWarnings } from '../../verify/pins/warnings.ts';

export interface FeatureInput {
  repo: Repository;
  state: State;
  team: Team;
  /** Pins are captured from this checkout. */
  root: string;
  tip: string;
  warnings: string[];
}

export async function add(input: FeatureInput, drafts: readonly Draft[], suggested = false): Promise<Event[]> {
  const specs = specsOf(input.state, drafts, input.team);
  assertValid(input.state, specs, input.team);
  const events: Event[] = [];
  for (const [index, spec] of specs.entries()) {
    const pins = await captureAndWarn(input, spec, { ...drafts[index], verification: spec.verification });
    const planned = drafts[index]?.verification ? ('verification' as const) : undefined;
    const authorship = suggested ? { suggested, planned } : {};
    events.push({ type: 'feature_added', featureId: spec.id, spec: { ...spec, pins, ...authorship } });
  }
  return events;
}

/** Queues a feature that puts a landed feature's finding right. Without a number, it takes the gravest that has none yet. */
export function fix(input: FeatureInput, id: string, number: number | undefined): Promise<Event[]> {
  const feature = featureNamed(input.state, id);
  const name = feature.spec.id;
  const open = openFindings(input.state, feature);
  const wanted = open.filter((each) => number === undefined || each.number === number);
  const finding = wanted.toSorted((a, b) => a.priority.localeCompare(b.priority)).find(({ queuedAs }) => !queuedAs);
  if (finding) return add(input, [fixFor(finding)], true);
  const queuedAs = wanted.flatMap((each) => each.queuedAs ?? []);
  if (queuedAs.length > 0) throw new UsageError(`That is queued already, as ${listed(queuedAs)}. See \`ctxd status\`.`);
  const others = open.length > 0 ? ` It has ${listed(open.map((each) => String(each.number)))}.` : '';
  throw new UsageError(
    `${name} has no open finding${number === undefined ? '' : ` ${number}`}.${others} See \`ctxd show ${name}\`.`,
  );
}

/** A list that is given replaces the old one. Pins are captured afresh only where the edit names them again. */
export async function edit(input: FeatureInput, id: string, changes: Partial<Draft>): Promise<Event[]> {
  const { state, team } = input;
  const feature = featureNamed(state, id);
  const old = changes.kind === 'chore' ? withoutDefaultTests(feature.spec, team) : feature.spec;
  if (feature.status.state === 'passing') {
    throw new UsageError(
      `${old.id} is passing, and stays as it was verified. Queue a change with \`ctxd add --kind modify\`.`,
    );
  }
  if (changes.id !== undefined && changes.id !== old.id) {
    throw new UsageError(`The id ${old.id} cannot change. Run \`ctxd remove ${old.id}\` and add the feature again.`);
  }
  const others = { ...state, features: new Map([...state.features].filter(([each]) => each !== old.id)) };
  const [spec = old] = specsOf(others, [{ ...draftFor(old), plan: old.plan, journey: old.journey, ...changes }], team);
  assertValid(state, [spec], team);

  const namesCommand = changes.verification !== undefined;
  const namedBefore = verifierFilesNamedIn(old.verification ?? '');
  const fresh = await captureAndWarn(input, spec, {
    ...changes,
    verification: namesCommand ? spec.verification : null,
  });
  const isReplaced = ({ path, hidden, by }: Pin): boolean => {
    if (hidden) return changes.hidden !== undefined || (by === 'planner' && namesCommand);
    return namedBefore.includes(path) ? namesCommand : changes.pin !== undefined;
  };
  const kept = old.pins.filter((pin) => !isReplaced(pin));
  const staysHidden = (path: string): boolean => kept.some((pin) => pin.path === path && pin.hidden);
  const pins = [
    ...kept.filter(({ path }) => !fresh.some((pin) => pin.path === path)),
    ...fresh.map((pin) => ({ ...pin, hidden: pin.hidden || staysHidden(pin.path) })),
  ];
  // Whoever gives it another verifier no longer waits for the files that an import lacked.
  const newVerifier = namesCommand || changes.pin !== undefined || changes.hidden !== undefined;
  const origin = old.origin && newVerifier ? { ...old.origin, lacking: undefined } : old.origin;
  const isOverruled = namesCommand || (old.planned === 'kind' && changes.kind !== undefined);
  const byAgents = {
    suggested: changes.behavior === undefined ? old.suggested : undefined,
    planned: isOverruled ? undefined : old.planned,
    groundwork: namesCommand ? undefined : old.groundwork,
  };
  const given = Object.fromEntries(Object.entries(byAgents).filter(([, value]) => value !== undefined));
  return [
    ...interrupt(state, feature),
    { type: 'feature_edited', featureId: old.id, spec: { ...spec, ...given, pins, origin } },
  ];
}

/** A chore needs no test, so it keeps only one that a person gave it. */
function withoutDefaultTests(spec: Spec, { verify }: Team): Spec {
  const isDefault =
    spec.planned === 'verification' || spec.verification === verify.command?.replaceAll('{id}', spec.id);
  if (!isDefault) return spec;
  return {
    ...spec,
    verification: null,
    pins: spec.pins.filter(({ by }) => !by),
    planned: undefined,
    groundwork: undefined,
  };
}

export async function approve(input: FeatureInput, ids: readonly string[]): Promise<Event[]> {
  const { state } = input;
  const suggestions = [...new Set(ids.flatMap((id) => findSuggestion(state, id) ?? []))];
  const features = new Set(ids.filter((id) => !findSuggestion(state, id)).map((id) => featureNamed(state, id)));
  const addedAs = assignIds(state, suggestions);
  const drafts = suggestions.map(({ id, draft }) => {
    const unapproved = draft.dependsOn?.filter((each) => findSuggestion(state, each) && !addedAs.has(each)) ?? [];
    if (unapproved.length > 0) {
      throw new UsageError(
        `${id} depends on ${listed(unapproved)}. Run \`ctxd approve ${[...unapproved, id].join(' ')}\`.`,
      );
    }
    return { ...draft, id: addedAs.get(id), dependsOn: draft.dependsOn?.map((each) => addedAs.get(each) ?? each) };
  });
  return [
    ...[...features].map(approveFeature),
    ...(await add(input, drafts, true)),
    ...[...addedAs].map(
      ([suggestionId, featureId]): Event => ({ type: 'suggestion_resolved', suggestionId, addedAs: featureId }),
    ),
  ];
}

/** A suggestion keeps the id that the Planner gave it, where that is usable. */
function assignIds(state: State, suggestions: Suggestion[]): Map<string, string> {
  const taken = new Set<string>();
  const nextId = idGenerator(state, 'F', taken);
  const isUsable = (id = ''): boolean =>
    ID_PATTERN.test(id) && !/^S?\d+$/.test(id) && !findFeature(state, id) && !taken.has(id.toLowerCase());
  return new Map(
    suggestions.map(({ id, draft }) => {
      const featureId = draft.id !== undefined && isUsable(draft.id) ? draft.id : nextId();
      taken.add(featureId.toLowerCase());
      return [id, featureId];
    }),
  );
}

async function captureAndWarn(input: FeatureInput, { id }: Spec, wanted: Partial<Draft>): Promise<Pin[]> {
  const { repo, root, tip, warnings } = input;
  const pins = await capturePins(repo, root, tip, wanted);
  warnings.push(...(await pinWarnings(input, id, wanted.verification ?? '', pins)));
  return pins;
}
