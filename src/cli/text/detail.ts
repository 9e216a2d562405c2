import { findingLine, findingText } from '../../core/findings.ts';
import type { Suggestion } from '../../core/schema/feature.ts';
import type { CheckResult, Finding } from '../../core/schema/outcome.ts';
import { excerpt, oneLine } from '../../core/text.ts';
import { narrate, narrationLine } from '../../core/view/narrate.ts';
import type { Receipt } from '../../core/view/receipt.ts';
import type { Detail } from '../../views/detail.ts';
import { describeCheck, featureFacts, receiptFacts, suggestionFacts } from '../../views/facts.ts';
import { indented } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

const OUTPUT_LINES = 4;
const BEHAVIOR_SHOWN = 4000;

export function detailText(detail: Detail): string {
  const { id, behavior, blocked, failure, receipt, history, reasons, findings } = detail;
  const steps = history.flatMap((entry) => {
    const narration = narrate(entry);
    return narration ? narrationLine(entry.at, { ...narration, subject: id }) : [];
  });
  // A finding that is a reason to look is explained there, beside the number that `ctxd fix` takes.
  const findingIn = (reason: string): Finding | undefined =>
    findings.find((finding) => reason.endsWith(`: ${findingLine(finding)}`));
  const explained = reasons.map((reason) => `${reason}\n${indented(findingIn(reason)?.body ?? '')}`.trimEnd());
  const otherFindings = findings.filter((finding) => !reasons.map(findingIn).includes(finding));
  const sections = [
    ['Blocked', blocked?.message],
    ['Worth a look', explained.join('\n')],
    ['Edits that wait for your word', detail.editsToApprove],
    ['Notes', detail.notes.map((note) => `- ${note}`).join('\n')],
    ['Why the last attempt failed', failure?.output && `${failure.message}\n\n${failure.output}`],
    ['Findings', otherFindings.map(findingText).join('\n')],
    ['History', steps.join('\n')],
    ['Receipt', receipt && receiptText(receipt)],
  ];
  const body = sections.flatMap(([title, text]) => (text ? `${title}\n${indented(text)}` : []));
  return [`${id}  ${excerpt(behavior, BEHAVIOR_SHOWN)}`, table(featureFacts(detail), '  '), ...body].join('\n\n');
}

export function suggestionText(suggestion: Suggestion): string {
  return `${suggestion.id}  ${suggestion.draft.behavior}\n${table(suggestionFacts(suggestion), '     ')}`;
}

export function receiptText(receipt: Receipt): string {
  return [table(receiptFacts(receipt)), ...receipt.checks.map(checkText)].join('\n');
}

function checkText(check: CheckResult): string {
  const { stage, featureId, command, reused, output } = check;
  const tail = stage === 'earlier' || reused ? '' : output.trimEnd().split('\n').slice(-OUTPUT_LINES).join('\n');
  const title = `${stage === 'earlier' ? featureId : stage}: ${oneLine(command)}  (${describeCheck(check)})`;
  return tail ? `${title}\n${indented(tail, '  | ')}` : title;
}
