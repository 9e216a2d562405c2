// `ctxd eval planner`, from the source as it is now: a change to the ordering is scored without a build.
import { register } from 'tsx/esm/api';

register();
process.argv.splice(2, 0, 'eval', 'planner');
await import('../src/cli/main.ts');
