// Prints the table in docs/figures.md: npx tsx scripts/bench/ab.ts
import { simulate } from './ab-simulation.ts';

const GAIN = 0.5;
/** Each further task doubles the sign patterns, so the largest size gets fewer experiments. */
const SIZES = [
  { tasks: 6, experiments: 20_000 },
  { tasks: 10, experiments: 20_000 },
  { tasks: 14, experiments: 5000 },
];

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;

console.log(
  '| Metric | Tasks | Experiments | Equal arms called different | Better arm found | Interval holds its effect |',
);
console.log('| --- | --- | --- | --- | --- | --- |');
for (const metric of ['successRate', 'costPerSuccess'] as const) {
  for (const size of SIZES) {
    const equal = simulate({ ...size, metric, repetitions: 3, gain: 0 });
    const better = simulate({ ...size, metric, repetitions: 3, gain: GAIN });
    const shares = [equal.significant, better.significant, better.covered].map(percent);
    console.log(`| ${[`\`${metric}\``, size.tasks, size.experiments, ...shares].join(' | ')} |`);
  }
}
