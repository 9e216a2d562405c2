import { CommanderError } from 'commander';
import { CtxdError, EXIT, isOwnFault } from '../core/errors.ts';
import { buildProgram } from './program.ts';
import { warn } from './terminal/output.ts';

export async function main(given: string[]): Promise<void> {
  const bare = given.every((word) => word === '--json' || word === '--short');
  const args = bare ? ['status', ...given] : given;
  try {
    const program = await buildProgram(args[0]);
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = report(error);
  }
}

function report(error: unknown): number {
  // Commander has already printed its message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  if (error instanceof CtxdError) {
    warn(`ctxd: ${error.message}`);
    return error.exitCode;
  }
  const cause = isOwnFault(error) ? error.stack : String(error);
  warn(`ctxd: ${cause}\nRun \`ctxd doctor\`.`);
  return EXIT.failed;
}
