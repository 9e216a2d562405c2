import { groupBy } from '../../core/lists.ts';
import type { CheckResult } from '../../core/schema/outcome.ts';
import { oneLine } from '../../core/text.ts';
import { localTime, narrate } from '../../core/view/narrate.ts';
import type { Detail } from '../../views/detail.ts';
import { describeCheck, featureFacts, receiptFacts } from '../../views/facts.ts';
import { type Html, html, type Part } from '../../views/html.ts';
import { type Artifact, listChecks } from '../artifacts.ts';
import type { Site } from '../site.ts';
import { badge, empty, facts, output, prose } from './parts.ts';

const CHECKS_SHOWN = 200;

export function receiptTab(detail: Detail): Html {
  const { receipt, notes } = detail;
  const evidence = receipt
    ? [facts(receiptFacts({ ...receipt, artifacts: [] })), html`<h2>Checks</h2>`, checkList('receipt', receipt.checks)]
    : empty('It gets a receipt when it passes.');
  const noteRows = notes.map((note) => ['note', note]);
  return html`${evidence}<h2>The feature</h2>${facts([...featureFacts(detail), ...noteRows])}`;
}

export function attemptsTab(site: Site, { id, history, failure }: Detail): Html {
  const steps = history.map((entry) => {
    const narration = narrate(entry);
    if (!narration) return null;
    const isFinished = entry.type === 'job_finished';
    const red = isFinished ? listChecks(entry.outcome).filter((check) => check.red !== null) : [];
    const files =
      entry.type === 'attempt_failed' &&
      html` <a href="${site.featureHref(id, 'diff', { attempt: entry.attempt })}">See its files</a>`;
    return html`<li id="entry-${entry.seq}"><time>${localTime(entry.at)}</time>
<b class="${entry.type === 'attempt_failed' || entry.type === 'feature_blocked' ? 'red' : ''}">${narration.label}</b>
<div>${prose(narration.text)}${files}${red.length > 0 && checkList(`entry-${entry.seq}`, red)}</div></li>`;
  });
  return html`${failure && html`<h2>Why the last attempt failed</h2><div class="card stack"><p>${prose(failure.message)}</p>${output(failure.output)}</div><h2>History</h2>`}
<ol class="card history">${steps}</ol>`;
}

export function artifactsTab(site: Site, id: string, artifacts: Artifact[]): Part {
  if (artifacts.length === 0) return empty('Its checks left no screenshot or other file in `$CTXD_ARTIFACTS`.');
  const figure = ({ jobId, name, imageType, check, isKept }: Artifact): Html => {
    const href = site.href('/artifact', { id, job: jobId, name });
    const picture = isKept && imageType !== null && html`<img src="${href}" alt="" loading="lazy">`;
    const title = isKept ? html`<a href="${href}">${picture}${name}</a>` : `${name} (removed with the logs)`;
    return html`<li class="card">${title}<small>${verdict(check)} ${check.stage === 'earlier' && `${check.featureId}: `}${oneLine(check.command, 80)}</small></li>`;
  };
  const jobs = groupBy(
    artifacts,
    ({ task, at }) => `${task === 'prove' ? 'Before any work' : 'Verified'}, ${localTime(at)}`,
  );
  return [...jobs].map(([title, files]) => html`<h2>${title}</h2><ul class="artifacts">${files.map(figure)}</ul>`);
}

function checkList(name: string, checks: CheckResult[]): Html {
  const items = checks.slice(0, CHECKS_SHOWN).map((check, index) => {
    const { stage, featureId, command } = check;
    return html`<details id="${name}-check-${index}"><summary>${verdict(check)} <code>${oneLine(command)}</code>
<small>${stage === 'earlier' ? featureId : stage}, ${describeCheck(check)}</small></summary>
${output(check.output) || html`<p class="quiet">It printed nothing.</p>`}</details>`;
  });
  const more = checks.length - CHECKS_SHOWN;
  return html`<div class="checks">${items}${more > 0 && html`<p>${prose(`and ${more} more, which \`ctxd show\` lists`)}</p>`}</div>`;
}

function verdict({ red }: CheckResult): Html {
  return red === null ? badge('good', 'green') : badge('bad', 'red');
}
