import type { Event } from '../../core/schema/events.ts';
import type { Spec } from '../../core/schema/feature.ts';
import type { Imported, TaskList } from '../../core/schema/task-list.ts';
import { listed } from '../../core/text.ts';
import { findWantedPins, pinCapturer, type Wanted } from '../../import/pins.ts';
import { importedBy, planImport } from '../../import/plan.ts';
import type { FeatureInput } from './features.ts';

/** Returns the events that bring the features up to date with a task list. For a list that is already here there are none. */
export async function importList(
  input: FeatureInput,
  list: TaskList,
): Promise<{ events: Event[]; imported: Imported[] }> {
  const steps = planImport(input.state, list, input.team, input.warnings);
  const all = await findWantedPins(input.root, steps, input.warnings);
  const capture = await pinCapturer(input, all);
  const events: Event[] = [];
  for (const wanted of all) {
    const { spec, before } = wanted.step;
    const pins = [...wanted.kept, ...(await capture(wanted))];
    const type = before ? 'feature_edited' : 'feature_added';
    events.push({ type, featureId: spec.id, spec: { ...withLacking(wanted), pins } }, ...blockOrRelease(wanted));
  }
  return { events, imported: steps.map(importedBy) };
}

function withLacking({ step: { spec }, lacking, shortfall }: Wanted): Spec {
  if (shortfall.length === 0 && !spec.origin?.lacking) return spec;
  return spec.origin
    ? { ...spec, origin: { ...spec.origin, lacking: shortfall.length > 0 ? lacking : undefined } }
    : spec;
}

function blockOrRelease({ step: { spec, before }, shortfall, present }: Wanted): Event[] {
  const featureId = spec.id;
  const status = before?.status;
  const waits = status?.state === 'blocked' && status.reason === 'no_verifier';
  if (shortfall.length === 0) {
    const hasArrived = before?.spec.origin?.lacking && present.pin.length + present.hidden.length > 0;
    return waits && hasArrived ? [{ type: 'feature_retried', featureId }] : [];
  }
  if (status?.state === 'blocked' && !waits) return [];
  const message =
    `Its verifier needs ${listed(shortfall)}, which this checkout lacks. ` +
    `Copy that in and run \`ctxd edit ${featureId} --pin PATH\` (or --hidden), or have the Planner write a verifier ` +
    `with \`ctxd edit ${featureId} --clear verify\`. Then run \`ctxd retry ${featureId}\`.`;
  return [{ type: 'feature_blocked', featureId, reason: 'no_verifier', message }];
}
