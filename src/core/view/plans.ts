import { MEMORY_CHARACTERS } from '../limits.ts';
import type { Feature, State } from '../machine/state.ts';
import type { Plan, Question } from '../schema/feature.ts';
import { cutAtWord, excerpt, fenced, oneLine } from '../text.ts';

/** `status --json` gives a plan like this. */
export interface PlanView {
  id: string;
  title: string;
  features: string[];
  passing: number;
  /** Nobody has answered these, so the plan was built on the Planner's assumptions. */
  assumptions: Pick<Question, 'question' | 'assumption'>[];
}

const LANDED_LINE = 160;

/** Lists the plans that have features. */
export function planViews(state: State): PlanView[] {
  return state.plans.flatMap((plan) => {
    const features = featuresOf(state, plan);
    if (features.length === 0) return [];
    return {
      id: plan.id,
      title: oneLine(plan.requirement.trim().split('\n')[0]?.replace(/^#+ */, '') ?? '', 100),
      features: features.map(({ spec }) => spec.id),
      passing: features.filter(({ status }) => status.state === 'passing').length,
      assumptions: plan.questions.flatMap(({ question, assumption, answer }) =>
        answer ? [] : { question, assumption },
      ),
    };
  });
}

/**
 * Writes the part of a prompt that outlasts one feature. It holds only a person's words and the Planner's, so that nothing
 * that a Worker wrote can steer a later Planner or Critic.
 */
export function memoryText(state: State, planId: string | undefined, { withLanded = true } = {}): string {
  const plan = state.plans.find(({ id }) => id === planId);
  const notes = section(
    "The user's standing notes",
    state.notes.map((note) => `- ${note.replaceAll('\n', '\n  ')}`).join('\n'),
  );
  if (!plan) return notes;
  const settled = plan.questions.map(({ question, assumption, answer }) =>
    answer
      ? `- ${question} The user answers, and this overrides anything else: ${answer}`
      : `- ${question} Assumed: ${assumption}`,
  );
  return [
    notes,
    section('The requirement behind the plan', fenced(excerpt(plan.requirement, MEMORY_CHARACTERS.requirement))),
    section("What the plan's features share", excerpt(plan.brief, MEMORY_CHARACTERS.brief)),
    section('Questions that are settled', excerpt(settled.join('\n'), MEMORY_CHARACTERS.questions)),
    withLanded ? section('Features of the plan that have landed', landedLines(featuresOf(state, plan))) : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}

function featuresOf({ features }: State, plan: Plan): Feature[] {
  return [...features.values()].filter(({ spec }) => spec.plan === plan.id);
}

/** The latest features are kept where there is no room for all. */
function landedLines(features: Feature[]): string {
  const landed = features.filter(({ status }) => status.state === 'passing');
  const shown = landed.slice(-Math.floor(MEMORY_CHARACTERS.landed / LANDED_LINE));
  const lines = shown.map(({ spec }) => `- ${cutAtWord(oneLine(`${spec.id}: ${spec.behavior}`), LANDED_LINE - 3)}`);
  return [...(shown.length < landed.length ? [`- ${landed.length - shown.length} earlier ones`] : []), ...lines].join(
    '\n',
  );
}

function section(title: string, text: string): string {
  return text && `# ${title}\n\n${text}`;
}
