import { messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { run } from '../process/run.ts';
import { chooseServer, describeFallback, describePrivate } from './server.ts';

const VERSION_TIMEOUT_SECONDS = 5;

/** Which queue a daemon would use, and whether it can. It starts no server and touches no running daemon's jobs. */
export async function probeQueue(url: string | null): Promise<{ ok: boolean; description: string }> {
  try {
    return { ok: true, description: await describe(url) };
  } catch (error) {
    return { ok: false, description: messageOf(error) };
  }
}

async function describe(url: string | null): Promise<string> {
  const choice = chooseServer(url);
  if (choice.kind === 'embedded') return choice.description;
  if (choice.kind === 'url') {
    const { connectToUrl } = await import('./connect.ts');
    const { client, address } = await connectToUrl(choice.url);
    client.disconnect();
    return address;
  }
  const version = await run([choice.program, '--version'], { timeoutSeconds: VERSION_TIMEOUT_SECONDS }).catch(
    (error: unknown) => ({ exitCode: null, stderr: messageOf(error) }),
  );
  if (version.exitCode === 0) return describePrivate(choice.program);
  return describeFallback(`${choice.program} does not run: ${oneLine(version.stderr)}`);
}
