import { reportPage } from '../../src/stats/report/page.ts';
import { file, Shift, usage } from './shift.ts';

/** A page for this many features, with two models, an experiment and a drift trend. `text` goes wherever a user's or an agent's can. */
export async function pageOf(features: number, text = '', metric = 'successRate') {
  const shift = new Shift();
  for (let n = 0; n < features; n++) {
    const files = [file(`src/cart/total${n % 3}.ts${text}`, 400, 60), file(`src/http/routes${n % 4}.ts`, 300, 45)];
    const run = {
      model: `${n < features / 2 ? 'small' : 'large'}${text}`,
      seconds: 40 + ((n * 37) % 200),
      usage: usage(40_000 + n * 100, 0.2 + (n % 5) / 10),
      context: { strategy: 'ranked', tokens: 700, files },
      filesRead: [files[n % 2].path, `src/db/schema${n % 2}.ts${text}`],
      message: `The verifier exited with code 1.${text}`,
    };
    const reds = (['verifier', 'lint', 'verifier'] as const).slice(0, [0, 1, 3, 0, 0, 2, 0][n % 7]);
    const tries = [...reds.map((red) => ({ ...run, red })), run];
    shift.work(`F${n + 1}`, tries, { behavior: `The cart shows total ${n} in the buyer's currency${text}` });
    shift.pass(n % 20 === 19 ? 80_000 : 5);
  }
  const arm = (description: string) => ({ description: `${description}${text}`, models: [] });
  const experiment = {
    name: `Does ranked context help?${text}`,
    at: '2027-01-06T12:00:00Z',
    metric,
    n: 12,
    complete: true,
    ...{ control: 0.5, test: 0.75, improvement: 0.25, interval: [-0.05, 0.52], pValue: 0.094, isSignificant: false },
    arms: { control: arm('strategy none'), test: arm('strategy ranked') },
  };
  const drift = [5, 7, 2, 0].map((issues, day) => ({
    at: `2027-01-0${day + 5}T12:00:00Z`,
    file: null,
    issues,
    severity: 'low',
  }));
  const stats = await shift.stats({}, features > 0 ? drift : []);
  return reportPage({ name: `shop${text}`, stats, selection: {}, experiments: features > 0 ? [experiment] : [] });
}
