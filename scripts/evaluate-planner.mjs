// `ctxd eval planner`, from the source as it is now: a change to the ordering is scored without a build.
import { register } from 'tsx/esm/api';

register();
const { main } = await import('../src/cli/main.ts');
await main(['eval', 'planner', ...process.argv.slice(2)]);
