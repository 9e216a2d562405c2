import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { excerpt, plain } from '../core/text.ts';
import { keepTrailers } from '../core/view/commit-message.ts';
import { readIfReadable } from '../files/read.ts';
import { findHook } from '../git/hooks.ts';
import type { JobContext } from '../workspace/context.ts';
import { SetupFailed } from '../workspace/setup-context.ts';
import { runShell } from '../workspace/shell.ts';

/** A refusal is worded to follow "but". */
type HookAnswer = { message: string } | { refusal: string };

const MESSAGE_FILE = '.git/COMMIT_EDITMSG';
const OUTPUT_KEPT = 1500;

/**
 * Offers the messages to the `commit-msg` hook until it takes one, or returns null where there is no hook. It runs on the
 * target's files, so that a change cannot loosen the rules for its own message.
 */
export async function runMessageHook(
  messages: readonly string[],
  target: string,
  context: JobContext,
): Promise<HookAnswer | null> {
  const { repo, check, team, log } = context;
  const hook = messages.length > 0 ? await findHook(repo, 'commit-msg') : null;
  if (hook === null) return null;
  const start = { tree: await repo.vault.treeOf(target), head: target };
  await check.open(start, context).catch((error: unknown) => {
    // The change may be the very repair of that setup, and many hooks need none.
    if (!(error instanceof SetupFailed)) throw error;
    return check.openToRead(start, context);
  });
  const options = check.spawnOptions(context, [dirname(hook)]);
  const env = { ...check.provision.activated(options.env), CTXD_HOOK: hook, GIT_EDITOR: ':' };
  const file = join(check.folder, MESSAGE_FILE);
  let refusal: string | undefined;
  for (const message of messages) {
    writeFileSync(file, message);
    const [subject] = message.split('\n');
    log.report({ type: 'progress', text: `The commit-msg hook checks "${subject}".` });
    const { red, output, timedOut } = await runShell(
      `"$CTXD_HOOK" ${MESSAGE_FILE}`,
      { ...options, env },
      team.verify.timeoutSeconds,
      (activity) => log.report(activity),
    );
    if (red === null) return { message: keepTrailers(message, readIfReadable(file) ?? '') };
    refusal ??= `the commit-msg hook ${red} on "${subject}".\n${plain(excerpt(output.trim(), OUTPUT_KEPT))}`.trim();
    if (timedOut) break;
  }
  return { refusal: refusal ?? '' };
}
