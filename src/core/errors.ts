export const EXIT = { done: 0, failed: 1, usage: 2, no: 3 } as const;

/** ctxd or its surroundings failed. The message is for the user: the cause, the value and the next command. */
export class CtxdError extends Error {
  readonly exitCode: number = EXIT.failed;
}

/** Bad usage, config or input. Whoever throws it has changed nothing. */
export class UsageError extends CtxdError {
  override readonly exitCode: number = EXIT.usage;
}

/** The rules do not allow this event. It is never written, and a journal that holds one is damaged. */
export class IllegalEvent extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A stack trace helps only with a fault in ctxd itself. Other errors come from its user or its surroundings. */
export function isOwnFault(error: unknown): error is Error {
  return error instanceof Error && !(error instanceof CtxdError) && !('syscall' in error);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** From its words, since git reports it in no other way. */
export function isDiskFull(message: string): boolean {
  return /No space left|quota exceeded|File too large/i.test(message);
}

/**
 * An infrastructure error ends in advice for a paused daemon, but a one-off job or an experiment is simply started
 * again.
 */
export function withoutResume(trouble: string): string {
  return trouble.replace('`ctxd resume`', 'the command again');
}
