import { idGenerator } from '../ids.ts';
import type { Event } from '../schema/events.ts';
import type { Draft, Suggestion } from '../schema/feature.ts';
import type { State } from './state.ts';

const FILLER = new Set('a an the should must shall will also please too that is are be'.split(' '));

/** Suggests what is neither a feature nor a suggestion yet: agents repeat their ideas on every attempt. */
export function suggest(state: State, drafts: readonly Draft[], from: string | null): Event[] {
  if (drafts.length === 0) return [];
  const specs = [...state.features.values()].map(({ spec }) => spec);
  const known = new Set([...specs, ...state.suggestions.map(({ draft }) => draft)].map(wording));
  const nextId = idGenerator(state, 'S');
  return drafts.flatMap((draft): Event[] => {
    if (wording(draft) === '' || known.has(wording(draft))) return [];
    known.add(wording(draft));
    return [{ type: 'suggestion_added', suggestion: { id: nextId(), from, draft } }];
  });
}

/** Suggests every step of a plan. Steps that depend on each other then do so by their suggestions' ids. */
export function suggestPlan(state: State, plan: string, drafts: readonly Draft[]): Event[] {
  const nextId = idGenerator(state, 'S');
  const steps = drafts.map((draft) => ({ id: nextId(), from: null, draft: { ...draft, plan } }));
  const renamed = new Map(steps.map(({ id, draft }) => [draft.id, id]));
  return steps.map(({ draft, ...step }) => {
    const named = draft.dependsOn?.map((id) => renamed.get(id) ?? id);
    const earlier = steps
      .slice(
        0,
        steps.findIndex(({ id }) => id === step.id),
      )
      .map(({ id }) => id);
    const dependsOn = draft.journey ? [...new Set([...earlier, ...(named ?? [])])] : named;
    return { type: 'suggestion_added', suggestion: { ...step, draft: { ...draft, dependsOn } } };
  });
}

/** A new plan replaces earlier ones of the same requirement that nobody took up, or approving all would build it twice. */
export function withdrawUnusedPlans({ plans, features, suggestions }: State, requirement: string): Event[] {
  const used = new Set([...features.values()].map(({ spec }) => spec.plan));
  const unused = plans.filter((plan) => plan.requirement === requirement && !used.has(plan.id));
  return suggestions
    .filter(({ draft }) => unused.some(({ id }) => id === draft.plan))
    .map(({ id }) => ({ type: 'suggestion_resolved', suggestionId: id, addedAs: null }));
}

/** The other steps of its plan then depend on the feature that it became, or no longer on it. */
export function withoutSuggestion(suggestions: Suggestion[], id: string, addedAs: string | null): Suggestion[] {
  return suggestions
    .filter((suggestion) => suggestion.id !== id)
    .map((suggestion) => {
      const dependsOn = suggestion.draft.dependsOn?.flatMap((each) => (each === id ? (addedAs ?? []) : each));
      return { ...suggestion, draft: { ...suggestion.draft, dependsOn } };
    });
}

/** Two behaviours say the same if they differ only in case, punctuation, plurals and words that carry no meaning. */
function wording({ behavior }: Pick<Draft, 'behavior'>): string {
  const words = behavior.toLowerCase().match(/[\p{L}\p{N}]+(?:[./_-][\p{L}\p{N}]+)*|[<>=+*%]+/gu) ?? [];
  return words
    .filter((word) => !FILLER.has(word))
    .map((word) => word.replace(/(?<=\p{L}{3})(?<!s)s$/u, ''))
    .join(' ');
}
