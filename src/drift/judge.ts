import { posix } from 'node:path';
import * as z from 'zod';
import { renderPrompt } from '../context/template.ts';
import type { DriftClaim, DriftVerdict } from '../core/schema/drift.ts';
import type { JobOf } from '../core/schema/job.ts';
import type { Outcome } from '../core/schema/outcome.ts';
import { oneLine } from '../core/text.ts';
import type { JobContext } from '../workspace/context.ts';
import { runAgentForAnswer } from '../workspace/run-agent.ts';

const Answer = z.object({
  verdicts: z.array(z.object({ file: z.string(), line: z.number(), finding: z.number().nullish(), real: z.boolean() })),
});

/** Has an agent, which may only read, say which of the likely findings are real. */
export async function judgeDrift(job: JobOf<'judge-drift'>, context: JobContext): Promise<Outcome> {
  await context.work.openToRead({ tree: job.tree, head: job.base }, context);
  const findings = job.claims.map(
    ({ file, line, description, evidence }, index) =>
      `${index + 1}. ${oneLine(`${file}:${line}: ${description}. ${evidence}.`, 800)}`,
  );
  const prompt = renderPrompt('judge-drift', { findings: findings.join('\n') });
  const request = { ...job, role: 'critic', access: 'read', prompt, attempt: 1 } as const;
  const { answer } = await runAgentForAnswer(Answer, request, context);
  return { type: 'drift_judged', verdicts: matchVerdicts(job.claims, answer) };
}

/** A verdict without a number covers its whole line. A finding with no verdict, or with both, stays undecided. */
function matchVerdicts(claims: DriftClaim[], { verdicts }: z.infer<typeof Answer>): DriftVerdict[] {
  return claims.flatMap(({ fingerprint, file, line }, index) => {
    const onLine = verdicts.filter((each) => posix.normalize(each.file) === file && each.line === line);
    const said = new Set(onLine.filter(({ finding }) => (finding ?? index + 1) === index + 1).map(({ real }) => real));
    return said.size === 1 ? [{ fingerprint, real: said.has(true) }] : [];
  });
}
