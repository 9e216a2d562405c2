import { mergeFindings } from '../src/core/findings.ts';
import type { JobOf } from '../src/core/schema/job.ts';
import type { Outcome } from '../src/core/schema/outcome.ts';
import { listed } from '../src/core/text.ts';
import { readChange } from '../src/review/change.ts';
import { TooLargeToReview } from '../src/review/patches.ts';
import { buildReviewContext, reviewPrompts } from '../src/review/prompt.ts';
import { type PartReview, ReviewSession } from '../src/review/session.ts';
import type { JobContext } from '../src/workspace/context.ts';
import { JobAborted, unusable } from '../src/workspace/run-agent.ts';

/** After this many unusable answers in a row, the fault is the Critic's and not one part's. */
const MAX_FAILURES_IN_A_ROW = 2;

/** The Critic reads a change, each part in a fresh context. It can veto, and never pass. */
export async function critic(job: JobOf<'review'>, context: JobContext): Promise<Outcome> {
  const reading = await readChange(context.repo, job, context.team).catch((error) => {
    throw error instanceof TooLargeToReview ? unusable(error.message) : error;
  });
  const session = new ReviewSession(job, reading, context);
  const skills = await session.skills(buildReviewContext(job, reading));
  const promptFor = reviewPrompts({ ...job, skills, blockOn: context.team.autoCritic.blockOn }, reading);
  const reviews = await reviewEach(reading.parts.length, (index) =>
    session.review(index, (asking) => promptFor(index, asking)),
  );
  session.finish();
  return {
    type: 'reviewed',
    findings: mergeFindings(reviews.flatMap(({ findings }) => findings)),
    leftOut: reading.leftOut,
    parts: reviews.length,
    skills: skills.map(({ id }) => id),
    sessionIds: reviews.flatMap(({ sessionId }) => sessionId ?? []),
    confirms: reviews.flatMap(({ confirms }) => confirms),
  };
}

/** One unusable answer does not stop the others, so each part gets all its tries. A review needs every part. */
async function reviewEach(parts: number, review: (index: number) => Promise<PartReview>): Promise<PartReview[]> {
  const reviews: PartReview[] = [];
  const failures: { part: number; message: string }[] = [];
  let inARow = 0;
  for (let index = 0; index < parts && inARow < MAX_FAILURES_IN_A_ROW; index++) {
    try {
      reviews.push(await review(index));
      inARow = 0;
    } catch (error) {
      if (!(error instanceof JobAborted) || error.outcome.type !== 'unusable') throw error;
      failures.push({ part: index + 1, message: error.outcome.message });
      inARow++;
    }
  }
  const [first] = failures;
  if (!first) return reviews;
  const which = `${failures.length > 1 ? 'Parts' : 'Part'} ${listed(failures.map(({ part }) => String(part)))}`;
  throw unusable(parts === 1 ? first.message : `${which} of ${parts}: ${first.message}`);
}
