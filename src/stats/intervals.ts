/** The standard normal quantile that leaves 2.5% in each tail. */
const Z = 1.959963984540054;

/** Wilson's 95% score interval for a rate. Unlike the usual one, it has a width at 0 of n and at n of n. */
export function wilsonInterval(successes: number, n: number): [low: number, high: number] | null {
  if (n === 0) return null;
  const centre = (successes + Z ** 2 / 2) / (n + Z ** 2);
  const reach = (Z / (n + Z ** 2)) * Math.sqrt((successes * (n - successes)) / n + Z ** 2 / 4);
  return [successes === 0 ? 0 : centre - reach, successes === n ? 1 : centre + reach];
}
