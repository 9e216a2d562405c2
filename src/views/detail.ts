import { heldUp } from '../core/machine/order.ts';
import type { Feature } from '../core/machine/state.ts';
import type { Entry } from '../core/schema/events.ts';
import type { Pin } from '../core/schema/feature.ts';
import type { Failure, Finding } from '../core/schema/outcome.ts';
import { narrate } from '../core/view/narrate.ts';
import { lastOutcome, type Receipt, receiptOf } from '../core/view/receipt.ts';
import { type FeatureView, featureView } from '../core/view/status.ts';
import { worthALook } from '../core/view/worth-a-look.ts';
import type { Project } from '../files/project.ts';
import { jobLogPath } from '../journal/job-log.ts';
import { type Loaded, readEntries } from '../journal/read.ts';
import { loadRedactorForViews } from '../secrets/known.ts';
import { readEditsPatch } from './patch.ts';

/** `show --json` prints this, so scripts depend on its keys. */
export interface Detail extends FeatureView {
  pins: Pick<Pin, 'path' | 'digest' | 'hidden'>[];
  expect: string | null;
  allow: string[];
  scope: string[];
  agent: string | null;
  notes: string[];
  /** The last attempt's failure is shown until the feature passes. */
  failure: Failure | null;
  /** The protected or disputed edits that wait for `approve` are given as a patch. */
  editsToApprove: string | null;
  /** The reasons why it is worth a look stand until a person rates it. */
  reasons: string[];
  /** Only the latest review's findings are shown. */
  findings: Finding[];
  receipt: Receipt | null;
  history: (Entry & { text: string | null })[];
}

export async function readDetail(project: Project, loaded: Loaded, feature: Feature): Promise<Detail> {
  const { id, pins, expect, allow, scope, agent, notes } = feature.spec;
  const view = featureView(feature, heldUp(loaded.state).get(id));
  const history = readEntries(project, loaded, id);
  const { failure } = feature.soFar;
  const hold = feature.status.state === 'blocked' ? feature.status.hold : undefined;
  return (await loadRedactorForViews(project)).shown({
    ...view,
    pins: pins.map(({ path, digest, hidden }) => ({ path, digest, hidden })),
    expect,
    allow,
    scope,
    agent,
    notes,
    failure,
    editsToApprove: hold && 'edits' in hold ? await readEditsPatch(project, feature, hold.edits) : null,
    reasons: worthALook(loaded.state).find((look) => look.id === id)?.reasons ?? [],
    findings: lastOutcome(history, 'reviewed')?.findings ?? [],
    receipt: receiptOf(history, (jobId) => jobLogPath(project, jobId, 'artifacts')),
    history: history.map(({ more: _more, ...entry }) => ({ ...entry, text: narrate(entry)?.text ?? null })),
  });
}
