import { runInNewContext } from 'node:vm';
import { sum } from 'simple-statistics';
import { messageOf } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import type { BUILT_IN, OwnMeasure, Scoring } from './file.ts';
import { runUserCommand, type UserShell } from './inputs.ts';
import { countCharacters, countFaqBlocks, isQuestion, readLines } from './text.ts';
import { type Parts, splitWrapper } from './wrapper.ts';

/** A measure with no value is null, such as the share of questions among no headings. */
type Metrics = Record<string, number | null>;

interface Scored {
  metrics: Metrics;
  problems: string[];
}

const PATTERN_TIMEOUT_MS = 10_000;
const NUMBER = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i;

/** Takes every measure of one output. It never throws, since the output has been paid for and is not yet kept. */
export async function score(output: string, scoring: Scoring, shell: UserShell): Promise<Scored> {
  const text = output.replace(/\r\n?/g, '\n').normalize('NFC');
  let parts: Parts;
  try {
    parts = withTimeLimit(() => splitWrapper(text, scoring.wrapper));
  } catch (error) {
    return { metrics: {}, problems: [`wrapper: ${messageOf(error)}`] };
  }
  const scored: Scored = { metrics: builtIn(parts, scoring), problems: [] };
  const texts = { body: parts.body, wrapper: parts.wrapper.join('\n'), all: text };
  for (const [name, measure] of Object.entries(scoring.measures)) {
    scored.metrics[name] = await takeOwnMeasure(measure, texts[measure.in], shell).catch((error) => {
      scored.problems.push(`measures.${name}: ${messageOf(error)}`);
      return null;
    });
  }
  return scored;
}

function builtIn({ body, wrapper }: Parts, { targetChars, keywords }: Scoring): Metrics {
  const lines = readLines(body);
  const titles = lines.flatMap((line) => (line.kind === 'heading' ? line.title : []));
  const bodyChars = countCharacters(body);
  const keywordCount = (form: (text: string) => string): number | null => {
    const searched = form(body);
    return keywords.length === 0 ? null : sum(keywords.map((keyword) => searched.split(form(keyword)).length - 1));
  };
  return {
    bodyChars,
    lengthRatio: targetChars === null ? null : bodyChars / targetChars,
    headings: titles.length,
    questionHeadingRatio: titles.length === 0 ? null : titles.filter(isQuestion).length / titles.length,
    faqBlocks: countFaqBlocks(lines),
    keywordExact: keywordCount((text) => text),
    keywordLoose: keywordCount((text) => text.replace(/\s/g, '')),
    wrapped: wrapper.length > 0 ? 1 : 0,
    wrapperChars: sum(wrapper.map(countCharacters)),
  } satisfies Record<(typeof BUILT_IN)[number], number | null>;
}

async function takeOwnMeasure({ regex, command }: OwnMeasure, text: string, shell: UserShell): Promise<number> {
  if (regex) return withTimeLimit(() => text.match(regex)?.length ?? 0);
  const { stdout, failure } = await runUserCommand(command ?? '', shell, text);
  const printed = stdout.trim();
  // `grep -c` prints 0 and exits 1.
  if (NUMBER.test(printed) && (failure === null || printed === '0')) return Number(printed);
  throw new Error(failure ?? `It must print one number, but printed "${oneLine(printed, 60)}".`);
}

/** A user's pattern may backtrack without end. */
function withTimeLimit<Value>(work: () => Value): Value {
  return runInNewContext('work()', { work }, { timeout: PATTERN_TIMEOUT_MS });
}
