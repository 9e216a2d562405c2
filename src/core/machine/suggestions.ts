import { idGenerator } from '../ids.ts';
import type { Event } from '../schema/events.ts';
import type { Draft, Suggestion } from '../schema/feature.ts';
import type { State } from './state.ts';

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
export function suggestPlan(state: State, drafts: readonly Draft[]): Event[] {
  const nextId = idGenerator(state, 'S');
  const steps = drafts.map((draft) => ({ id: nextId(), from: null, draft }));
  const renamed = new Map(steps.map(({ id, draft }) => [draft.id, id]));
  return steps.map(({ draft, ...step }) => {
    const dependsOn = draft.dependsOn?.map((id) => renamed.get(id) ?? id);
    return { type: 'suggestion_added', suggestion: { ...step, draft: { ...draft, dependsOn } } };
  });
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

function wording({ behavior }: Pick<Draft, 'behavior'>): string {
  return behavior.trim().toLowerCase();
}
