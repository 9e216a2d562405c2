export const METRICS = ['exactMatch', 'top1Match', 'coverage', 'planCoverage', 'mrr', 'ndcg'] as const;
export type Metric = (typeof METRICS)[number];
export type Scores = Record<Metric, number>;

/** `planned` is the order that a review would use, and `named` those ids in it that the plan itself gave. */
export function score(expected: string[], planned: string[], named: string[]): Scores {
  return {
    exactMatch: Number(planned.length === expected.length && planned.every((id, index) => id === expected[index])),
    top1Match: Number(planned[0] === expected[0]),
    coverage: coverage(expected, planned),
    planCoverage: coverage(expected, named),
    mrr: reciprocalRank(expected, planned),
    ndcg: expected.length === 0 ? 1 : discountedGain(expected, planned) / discountedGain(expected, expected),
  };
}

function coverage(expected: string[], ids: string[]): number {
  const given = new Set(ids);
  return expected.length === 0 ? 1 : expected.filter((id) => given.has(id)).length / expected.length;
}

function reciprocalRank([first]: string[], planned: string[]): number {
  if (first === undefined) return 1;
  return planned.includes(first) ? 1 / (planned.indexOf(first) + 1) : 0;
}

/** Of n expected ids the first gains n and the last 1. */
function discountedGain(expected: string[], order: string[]): number {
  const gains = new Map(expected.map((id, index) => [id, expected.length - index]));
  return order.reduce((sum, id, index) => sum + (gains.get(id) ?? 0) / Math.log2(index + 2), 0);
}
