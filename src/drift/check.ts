import { DAY_MS } from '../core/limits.ts';
import { sha256 } from '../files/hash.ts';
import { letProgramsStart } from '../process/run.ts';
import { explainUnlisted } from './explain.ts';
import { proveSuspects } from './prove.ts';
import { type Document, readDocuments } from './read/documents.ts';
import { type DriftIssue, type DriftReport, severityOf } from './report.ts';
import { Checkout } from './repository/checkout.ts';
import { Dependencies } from './repository/dependencies.ts';
import { History } from './repository/history.ts';
import { readManifests } from './repository/manifests.ts';
import { findModules } from './repository/modules.ts';
import { formerPackages } from './rules/packages/undeclared.ts';
import { findSuspects, findUnlisted } from './rules/suspects.ts';
import type { Finding } from './suspect.ts';

/**
 * Checks the instruction files of the git checkout at `root`, or the one `file` (absolute, or relative to `root`),
 * and the files that they import. There is a report for each, with or without issues. It writes nothing.
 */
export async function checkDrift(root: string, file?: string): Promise<DriftReport[]> {
  const listing = Checkout.open(root);
  const reading = letProgramsStart().then(() => readDocuments(root, listing, file));
  const [checkout, documents] = await Promise.all([listing, reading]);
  const history = new History(checkout);
  const dating = readDates(documents, history);
  await letProgramsStart();
  const manifests = documents.length > 0 ? readManifests(checkout) : [];
  const dependencies = new Dependencies(manifests);
  const former = formerPackages(await history.removedLines(manifests.map(({ file }) => file)));
  const modules = findModules(checkout, manifests);
  const contexts = documents.map((document) => ({ document, checkout, manifests, dependencies, modules, former }));
  const suspects = contexts.map(findSuspects);
  const sources = new Map(
    documents.flatMap((document, index) => suspects[index]?.map((each) => [each, document] as const) ?? []),
  );
  const [findings, dates] = await Promise.all([proveSuspects(sources, checkout, history), dating]);
  const unlisted: Finding[][] = [];
  for (const context of contexts) {
    const own = [];
    for (const module of findUnlisted(context)) own.push(await explainUnlisted(module, context.document, history));
    unlisted.push(own);
  }
  return documents.map((document, index) => {
    const mentioned = suspects[index]?.flatMap((suspect) => findings.get(suspect) ?? []) ?? [];
    const issues = toIssues([...mentioned, ...(unlisted[index] ?? [])], document);
    const lastUpdated = dates[index] ?? null;
    const staleDays =
      lastUpdated === null ? null : Math.max(0, Math.floor((Date.now() - Date.parse(lastUpdated)) / DAY_MS));
    return { file: document.file, severity: severityOf(issues.length), lastUpdated, staleDays, issues, dismissed: 0 };
  });
}

/** Dates are read one at a time, since each takes a git process and a large repository has hundreds of these files. */
async function readDates(documents: Document[], history: History): Promise<(string | null)[]> {
  const dates = [];
  for (const { file } of documents) dates.push(await history.lastUpdated(file));
  return dates;
}

/** Issues come in the order of the text. What a line says twice is one issue, unless each needs its fix. */
function toIssues(findings: Finding[], { file, text }: Document): DriftIssue[] {
  const issues = new Map<string, DriftIssue>();
  const lines = text.split('\n');
  let line = 1;
  let lineStart = 0;
  for (const { type, confidence, description, evidence, offset, replace } of findings.toSorted(
    (a, b) => a.offset - b.offset,
  )) {
    for (let end = text.indexOf('\n', lineStart); end !== -1 && end < offset; end = text.indexOf('\n', lineStart)) {
      line++;
      lineStart = end + 1;
    }
    // Markdown escapes can make what was read differ from what is written.
    const fix =
      replace && text.startsWith(replace.from, offset) ? { column: offset - lineStart + 1, ...replace } : null;
    const fingerprint = sha256([file, description, lines[line - 1]?.trim()].join('\0')).slice(0, 16);
    const issue = { type, confidence, description, evidence, line, fix, fingerprint };
    issues.set(`${line} ${description.toLowerCase()} ${fix?.column}`, issue);
  }
  return [...issues.values()];
}
