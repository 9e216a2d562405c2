import { XMLParser, XMLValidator } from 'fast-xml-parser';
import * as z from 'zod';
import { messageOf } from '../../core/errors.ts';
import { sumOf } from '../../core/lists.ts';
import { oneLine } from '../../core/text.ts';
import { nodeRun } from './readers/node.ts';
import { countOutcomes, newRun, type Run, type Runner, type RunnerContext, type SeenTest } from './run.ts';

interface Element {
  tag: string;
  attributes: Record<string, string>;
  children: Element[];
  text: string;
}

const ATTRIBUTES = ':@';
const TEXT = '#text';
const Nodes = z.array(z.record(z.string(), z.unknown()));
const Attributes = z.record(z.string(), z.string()).catch({});
const ROOTS = ['testsuites', 'testsuite'];
/** GoogleTest and CTest mark a test that did not run in an attribute. */
const NOT_RUN = /^(notrun|disabled|skipped)$/;
/** A name with parameters, a number or an address in it may be computed. */
const PLAIN_NAME = /^[\p{L}_][\p{L}\d_]*(\(\))?$/u;

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  parseTagValue: false,
  removeNSPrefix: true,
  // Without this, a character reference such as `&#10;` stays as it is written.
  htmlEntities: true,
  stopNodes: ['*.system-out', '*.system-err'],
});

/** Returns the run in a JUnit XML file, or null if the file is some other XML. A file that is not whole is an unfinished run. */
export function parseJunit(bytes: Buffer, path: string, runner: Runner): Run | null {
  let roots: Element[];
  try {
    roots = parseSuites(decode(bytes));
  } catch (error) {
    return newRun(runner, {
      finished: false,
      flaw: `The report ${path} is not whole XML (${oneLine(messageOf(error), 100)}).`,
    });
  }
  if (roots.length === 0) return null;
  const tests = roots.flatMap((root) => listCases(root, undefined)).map(({ element, file }) => readCase(element, file));
  const run = newRun(runner, { ...countOutcomes(tests), tests });
  // A suite that fails in its setup may say so only in its totals.
  if (run.failed === 0 && sumOf(roots, countDeclaredFailures) > 0)
    run.brokenFiles.push({ file: path, lastTitle: null });
  return run;
}

/** Reads what `node --test --test-reporter=junit` prints, for a command that resets NODE_OPTIONS. */
export function parseNodeJunit(output: string, context: RunnerContext): Run[] {
  const end = /<!-- duration_ms [\d.]+ -->\s*<\/testsuites>/.exec(output);
  if (!end) return [];
  try {
    const roots = parseSuites(output.slice(output.lastIndexOf('<testsuites>', end.index), end.index + end[0].length));
    const results = roots.flatMap(function list(element: Element): (SeenTest & { isTopLevelLeaf: boolean })[] {
      return element.children
        .filter(({ tag }) => tag === 'testcase' || tag === 'testsuite')
        .flatMap((child) => {
          const name = child.attributes.name ?? '';
          const result = { ...readCase(child, undefined), name, key: name.trim(), file: child.attributes.file };
          return [...list(child), { ...result, isTopLevelLeaf: child.tag === 'testcase' && roots.includes(element) }];
        });
    });
    const cases = roots
      .flatMap((root) => listCases(root, undefined))
      .map(({ element }) => readCase(element, undefined));
    return [nodeRun(results, countOutcomes(cases), context)];
  } catch {
    return [];
  }
}

function decode(bytes: Buffer): string {
  const mark = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  const declared = /^<\?xml[^>]* encoding=["']((?!utf-16)[\w-]+)/i.exec(bytes.toString('latin1', 0, 100))?.[1];
  return new TextDecoder(mark ?? declared ?? 'utf-8').decode(bytes).trim();
}

/** The parser alone accepts a file that is cut off, and a failure that was cut would then read as a pass. */
function parseSuites(xml: string): Element[] {
  const verdict = XMLValidator.validate(xml);
  if (verdict !== true) throw new Error(`line ${verdict.err.line}: ${verdict.err.msg}`);
  return toElements(parser.parse(xml)).filter(({ tag }) => ROOTS.includes(tag));
}

function toElements(nodes: unknown): Element[] {
  return Nodes.parse(nodes).flatMap((node): Element[] => {
    const tag = Object.keys(node).find((key) => key !== ATTRIBUTES) ?? TEXT;
    if (tag === TEXT) return [];
    const text = Nodes.parse(node[tag])
      .map((child) => child[TEXT] ?? '')
      .join('\n');
    return [{ tag, attributes: Attributes.parse(node[ATTRIBUTES]), children: toElements(node[tag]), text }];
  });
}

function listCases(element: Element, outerFile: string | undefined): { element: Element; file: string | undefined }[] {
  const file = element.attributes.file ?? outerFile;
  return element.tag === 'testcase' ? [{ element, file }] : element.children.flatMap((child) => listCases(child, file));
}

function readCase({ attributes, children }: Element, file: string | undefined): SeenTest {
  const { name: title = '', classname = '', status = '' } = attributes;
  const name = classname && !title.startsWith(classname) ? `${classname} > ${title}` : title;
  const test = { name, key: name, file: file ?? (classname || undefined), stable: PLAIN_NAME.test(title) };
  const failures = children.filter(({ tag }) => tag === 'failure' || tag === 'error');
  const skip = children.find(({ tag }) => tag === 'skipped');
  // Node gives a test that is still to do both elements.
  if (failures.length === 0 || skip?.attributes.type === 'todo') {
    return { ...test, outcome: skip || NOT_RUN.test(status) ? 'skipped' : 'passed' };
  }
  const messages = failures.map(({ attributes: { message = '' }, text }) =>
    text.includes(message) ? text : `${message}\n${text}`,
  );
  return { ...test, outcome: 'failed', message: messages.join('\n') };
}

function countDeclaredFailures({ attributes, children }: Element): number {
  const own = (Number(attributes.failures) || 0) + (Number(attributes.errors) || 0);
  return (
    own +
    sumOf(
      children.filter(({ tag }) => ROOTS.includes(tag)),
      countDeclaredFailures,
    )
  );
}
