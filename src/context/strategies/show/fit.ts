import { estimateTokens } from '../../../core/schema/context.ts';

/** As many of the first items as fit the budget. */
export function firstWithin<Item>(budget: number, items: readonly Item[], textOf: (item: Item) => string): Item[] {
  let spent = 0;
  const tooMany = items.findIndex((item) => {
    spent += estimateTokens(textOf(item));
    return spent > budget;
  });
  return items.slice(0, tooMany < 0 ? items.length : tooMany);
}
