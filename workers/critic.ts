import { z } from 'zod';
import { personaOf } from '../src/context/persona.ts';
import { bullets, renderPrompt } from '../src/context/template.ts';
import { findingText } from '../src/core/findings.ts';
import type { JobOf } from '../src/core/job.ts';
import { type Outcome, Priority } from '../src/core/outcome.ts';
import { agentOf } from '../src/core/team.ts';
import { fenced } from '../src/core/text.ts';
import { git } from '../src/git/git.ts';
import { askFor } from '../src/workspace/ask.ts';
import type { JobContext } from '../src/workspace/context.ts';

const Review = z.object({
  findings: z.array(
    z.object({
      priority: Priority,
      title: z.string(),
      file: z.string().nullish(),
      line: z.number().nullish(),
      body: z.string().nullish(),
    }),
  ),
});

/** The Critic reads a change in a fresh context. It can veto, and never pass. */
export async function critic(job: JobOf<'review'>, context: JobContext): Promise<Outcome> {
  await context.work.openToRead({ tree: job.tree, head: job.head }, context);
  const persona = personaOf(agentOf(context.team, job.agent), context.project.root);
  const diff = await git(context.repo.place, ['diff-tree', '-p', '-M', job.base ?? job.head, job.tree]);
  const prompt = renderPrompt('review', {
    persona,
    intent: [job.intent, bullets(job.notes)].join('\n\n').trim(),
    checks: bullets(job.checks.map(({ command }) => `green: ${command}`)),
    raised: job.raised.map(findingText).join('\n'),
    diff: fenced(diff, 'diff'),
    unusable: bullets(job.unusable),
  });
  const { answer } = await askFor(Review, { ...job, role: 'critic', access: 'read', prompt }, context);
  const findings = answer.findings.map((each) => ({
    ...each,
    file: each.file ?? null,
    line: each.line ?? null,
    body: each.body ?? '',
  }));
  return { type: 'reviewed', findings, leftOut: [] };
}
