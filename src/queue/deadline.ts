import { CtxdError } from '../core/errors.ts';

const TIMEOUT_SECONDS = 5;

/** A Redis client waits for ever for a server that is down or frozen. The request itself is not withdrawn. */
export async function withTimeout<Answer>(request: Promise<Answer>, server: string): Promise<Answer> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, fail) => {
    const giveUp = (): void => fail(new CtxdError(`${server} did not answer in ${TIMEOUT_SECONDS} seconds`));
    timer = setTimeout(giveUp, TIMEOUT_SECONDS * 1000);
  });
  try {
    return await Promise.race([request, late]);
  } finally {
    clearTimeout(timer);
  }
}
