import { UsageError } from '../../core/errors.ts';
import { findingLine } from '../../core/findings.ts';
import { featureNamed } from '../../core/ids.ts';
import { findSuggestion } from '../../core/machine/commands.ts';
import { type Feature, withSuperseded } from '../../core/machine/state.ts';
import type { Suggestion } from '../../core/schema/feature.ts';
import type { Finding } from '../../core/schema/outcome.ts';
import { oneLine } from '../../core/text.ts';
import { openFindings } from '../../core/view/worth-a-look.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import type { Loaded } from '../../journal/read.ts';
import { type Detail, readDetail } from '../../views/detail.ts';
import { suggestionFacts } from '../../views/facts.ts';
import { type Html, html, type Part } from '../../views/html.ts';
import { readPatch } from '../../views/patch.ts';
import { readTests } from '../../views/tests.ts';
import { listArtifacts } from '../artifacts.ts';
import { type Diff, parseDiff } from '../diff.ts';
import type { Site } from '../site.ts';
import { decisions, fixControl } from './decisions.ts';
import { renderDiff } from './diff.ts';
import { artifactsTab, attemptsTab, receiptTab } from './evidence.ts';
import type { Page } from './layout.ts';
import { badge, empty, facts, prose, stateBadge, tabs } from './parts.ts';
import { suggestionButtons } from './rows.ts';

interface Request {
  id: string;
  tab: string | undefined;
  page: number;
  attempt: string | undefined;
}

interface Subject {
  site: Site;
  loaded: Loaded;
  feature: Feature;
  detail: Detail;
  request: Request;
}

const TITLE_LENGTH = 200;

export async function featurePage(site: Site, request: Request): Promise<Page> {
  const loaded = await observe(site.project);
  const suggestion = findSuggestion(loaded.state, request.id);
  if (suggestion) return suggestionPage(site, suggestion);
  const feature = featureNamed(withSuperseded(loaded.state), request.id);
  const detail = await readDetail(site.project, loaded, feature);
  const subject = { site, loaded, feature, detail, request };
  const { id, behavior, editsToApprove } = detail;
  const artifacts = listArtifacts(site.project, detail.history);

  const all: { name: string; text: Part; render(): Part | Promise<Part> }[] = [
    { name: 'edits', text: 'To approve', render: () => pagedDiff(subject, 'edits', parseDiff(editsToApprove ?? '')) },
    { name: 'diff', text: 'Diff', render: () => diffTab(subject) },
    { name: 'tests', text: 'Tests', render: () => testsTab(subject) },
    { name: 'receipt', text: 'Receipt', render: () => receiptTab(detail) },
    { name: 'attempts', text: 'Attempts', render: () => attemptsTab(site, detail) },
    {
      name: 'artifacts',
      text: html`Artifacts${artifacts.length > 0 && html` <small>${artifacts.length}</small>`}`,
      render: () => artifactsTab(site, id, artifacts),
    },
  ].filter(({ name }) => name !== 'edits' || editsToApprove);
  const current =
    all.find(({ name }) => name === request.tab) ?? all.find(({ name }) => name === chooseTab(feature, detail));
  const links = all.map(({ name, text }) => ({
    text,
    href: site.featureHref(id, name),
    isCurrent: name === current?.name,
  }));
  const body = html`${heading(id, behavior, stateBadge(detail))}
<div id="decisions">${decisions(site, detail)}</div>
${tabs('About this feature', links)}
<div id="tab">${(await current?.render()) ?? null}</div>`;
  return { title: id, tab: '/features', body };
}

/** Chooses what a person most likely came for. */
function chooseTab({ soFar }: Feature, { editsToApprove, commit, failure, findings, blocked }: Detail): string {
  if (editsToApprove) return 'edits';
  if (blocked && failure && findings.length === 0) return 'attempts';
  if (commit !== null || soFar.work) return 'diff';
  return blocked?.reason === 'needs_approval' ? 'tests' : 'attempts';
}

function heading(id: string, behavior: string, state: Html): Html {
  const [firstLine = ''] = behavior.trim().split('\n');
  const isWhole = firstLine === behavior.trim() && firstLine.length <= TITLE_LENGTH;
  return html`<p class="quiet"><b>${id}</b> ${state}</p><h1>${oneLine(firstLine, TITLE_LENGTH)}</h1>
${!isWhole && html`<details id="behavior"><summary>The whole behaviour</summary><p>${prose(behavior)}</p></details>`}`;
}

function suggestionPage(site: Site, suggestion: Suggestion): Page {
  const { id, draft } = suggestion;
  const notes = (draft.notes ?? []).map((note) => ['note', note]);
  const body = html`${heading(id, draft.behavior, badge('ask', 'suggested'))}
<div id="decisions" data-then="${site.href('/')}">${suggestionButtons(site, id)}</div>
${facts([...suggestionFacts(suggestion), ...notes])}`;
  return { title: id, tab: '/features', body };
}

/** The pages of one large diff are read one after another, so the last diff is kept. */
let lastDiff: { key: string; diff: Diff } | null = null;

async function diffTab(subject: Subject): Promise<Part> {
  const { site, feature, detail, request } = subject;
  const { id } = detail;
  if (request.attempt !== undefined && !/^\d{1,9}$/.test(request.attempt)) {
    throw new UsageError(`"${request.attempt}" is not the number of an attempt.`);
  }
  const attempt = request.attempt === undefined ? undefined : Number(request.attempt);
  const key = JSON.stringify([id, attempt, feature.commit, feature.soFar.work, site.live.featureRevision(id)]);
  const diff =
    lastDiff?.key === key
      ? lastDiff.diff
      : parseDiff(await readPatch(site.project, feature, { attempt }), rankFiles(detail));
  lastDiff = { key, diff };
  const href = (page: number): string => site.featureHref(id, 'diff', { attempt, page });
  // The findings are about the latest change, and an earlier attempt has other lines.
  const findings = attempt === undefined ? detail.findings : [];
  const open = openFindings(subject.loaded.state, feature);
  const findingAction = (finding: Finding): Part =>
    fixControl(
      site,
      id,
      open.find((each) => findingLine(each) === findingLine(finding)),
    );
  return [
    attempt !== undefined && html`<p class="banner">These are the files as attempt ${attempt} left them.</p>`,
    renderDiff(diff, { name: 'diff', page: request.page, href, findings, findingAction }),
    diff.files.length === 0 && empty(`${id} has no change to show.`),
  ];
}

/** Files with findings come first. What a receipt does not list, such as ctxd's own list of features, comes last. */
function rankFiles({ findings, receipt }: Detail): (path: string) => number {
  const withFindings = new Set(findings.map(({ file }) => file));
  const work = new Set(receipt?.files.map(({ path }) => path));
  return (path) => (withFindings.has(path) ? 0 : work.has(path) ? 1 : 2);
}

async function testsTab(subject: Subject): Promise<Part> {
  const { site, loaded, feature, detail } = subject;
  const { patch, disputed } = await readTests(site.project, loaded, feature);
  return [
    detail.verification !== null && html`<p>Verified by <code>${detail.verification}</code></p>`,
    patch === '' ? empty(`${detail.id} has no pinned test to show.`) : pagedDiff(subject, 'tests', parseDiff(patch)),
    disputed && [
      html`<h2>In a dispute, the Worker proposed</h2>`,
      pagedDiff(subject, 'tests', parseDiff(disputed.patch), 'disputed'),
    ],
  ];
}

function pagedDiff({ site, detail, request }: Subject, tab: string, diff: Diff, name = tab): Html {
  return renderDiff(diff, { name, page: request.page, href: (page) => site.featureHref(detail.id, tab, { page }) });
}
