import { groupBy, sumOf } from '../../core/lists.ts';
import type { Finding } from '../../core/schema/outcome.ts';
import { count } from '../../core/text.ts';
import { type Html, html, type Part } from '../../views/html.ts';
import type { Diff, DiffFile, DiffLine } from '../diff.ts';
import { badge, pager, prose } from './parts.ts';

interface DiffOptions {
  /** The name sets the ids of one diff apart from those of another on the same page. */
  name: string;
  page: number;
  href(page: number): string;
  findings?: Finding[];
  findingAction?(finding: Finding): Part;
}

const FILES_LISTED = 1000;
const SIGNS = { added: '+', removed: '−', same: '', remark: '' };

/** Shows one page of a diff. A finding stands under its line, or above the diff if that has no such line. */
export function renderDiff({ files, pages }: Diff, options: DiffOptions): Html {
  const { name, href, findings = [], findingAction } = options;
  const page = Math.min(options.page, pages);
  const link = (to: number, anchor: string): string => `${to === page ? '' : href(to)}#${anchor}`;
  const byLine = groupBy(findings, (finding) => findLine(files, finding));
  const anchor = (finding: Finding): string => `finding-${findings.indexOf(finding) + 1}`;
  const card = (finding: Finding): Html =>
    html`<div class="finding" id="${anchor(finding)}"><p>${findingTitle(finding)}</p>
${finding.body !== '' && html`<p>${prose(finding.body)}</p>`}${findingAction?.(finding) ?? null}</div>`;

  const findingLinks = [...byLine].flatMap(([line, here]) =>
    line ? here.map((each) => html`<li><a href="${link(line.page, anchor(each))}">${findingTitle(each)}</a></li>`) : [],
  );
  const fileLinks = files
    .slice(0, FILES_LISTED)
    .map(
      (file, index) =>
        html`<li><a href="${link(file.page, `${name}-${index}`)}">${file.path}</a> ${fileFacts(file)}</li>`,
    );
  const shown = files.map((file, index) => {
    const lines = file.lines.filter((line) => line.page === page);
    if (lines.length === 0 && (file.page !== page || file.lines.length > 0)) return null;
    const rows = lines.map((line) => [
      renderLine(line),
      byLine.get(line)?.map((finding) => html`<tr><td colspan="4">${card(finding)}</td></tr>`) ?? null,
    ]);
    return html`<section class="card file" id="${name}-${index}">
<h3 data-row tabindex="-1">${file.path} ${fileFacts(file)}${lines[0] !== file.lines[0] && html` <small>continued</small>`}</h3>
${rows.length > 0 && html`<table><tbody>${rows}</tbody></table>`}</section>`;
  });
  const totals = changeCounts(
    sumOf(files, ({ added }) => added),
    sumOf(files, ({ removed }) => removed),
  );
  return html`${findingLinks.length > 0 && html`<ul class="card finding-links">${findingLinks}</ul>`}
${byLine.get(undefined)?.map(card) ?? null}
${
  files.length > 0 &&
  html`<details id="${name}-files"><summary>${count(files.length, 'file')} ${totals}</summary>
<ul class="files">${fileLinks}${files.length > FILES_LISTED && html`<li>and ${files.length - FILES_LISTED} more</li>`}</ul></details>`
}
${pager(page, pages, href)}${shown}${pager(page, pages, href)}`;
}

function findLine(files: DiffFile[], { file, line }: Finding): DiffLine | undefined {
  if (file === null || line === null) return undefined;
  const wanted = file.replace(/^\.\//, '');
  return files
    .filter(({ path }) => path === wanted)
    .flatMap(({ lines }) => lines)
    .find(({ after }) => after === line);
}

function findingTitle({ priority, title, file, line }: Finding): Html {
  const place = file !== null && html` <small>${file}${line !== null && `:${line}`}</small>`;
  return html`${badge(priority <= 'P1' ? 'bad' : 'busy', priority)} <strong>${title}</strong>${place}`;
}

function renderLine({ kind, text, before, after }: DiffLine): Html {
  return html`<tr class="${kind}"><td>${before}</td><td>${after}</td><td>${SIGNS[kind]}</td><td>${showHidden(text)}</td></tr>`;
}

/** A page drops control and direction characters, which would let a diff show other code than what landed. */
function showHidden(text: string): string {
  return text.replace(/\r$/, '').replace(/[^\P{Cc}\t]|[\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    return `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`;
  });
}

function fileFacts({ added, removed, remark }: DiffFile): Html {
  return html`<small>${added + removed > 0 && changeCounts(added, removed)} ${remark}</small>`;
}

function changeCounts(added: number, removed: number): Html {
  return html`<span class="green">+${added}</span> <span class="red">−${removed}</span>`;
}
