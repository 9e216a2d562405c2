import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { oneLine } from '../core/text.ts';
import { bwrapArgs } from './bubblewrap.ts';
import type { Mounts } from './mounts.ts';
import { findProgram, run } from './run.ts';
import { denyWrites, SANDBOX_EXEC, seatbeltArgs } from './seatbelt.ts';

const IS_MAC = process.platform === 'darwin';
export const SANDBOX_NAME = IS_MAC ? 'sandbox-exec' : 'bubblewrap';
/** macOS can refuse a write, but it cannot show a process other files than the real ones. */
export const HAS_PRIVATE_HOMES = !IS_MAC;

/** Builds the arguments that run a command in this system's sandbox. */
export function sandboxArgs(mounts: Mounts): string[] {
  return IS_MAC ? seatbeltArgs(mounts) : bwrapArgs(mounts);
}

/** Returns a sandbox's arguments with one more folder that cannot be written. */
export function withReadOnly(sandbox: readonly string[], folder: string): readonly string[] {
  if (sandbox.length === 0) return sandbox;
  const real = realpathSync.native(folder);
  return IS_MAC ? denyWrites(sandbox, real) : sandbox.toSpliced(sandbox.indexOf('--'), 0, '--ro-bind', real, real);
}

/** Says why there is no sandbox here and what would give one, or null if there is one. */
export async function whyNoSandbox(): Promise<string | null> {
  if (!IS_MAC && process.platform !== 'linux') return 'ctxd has one only for Linux and macOS';
  if (!IS_MAC && !findProgram('bwrap')) return `bubblewrap (bwrap) is not installed; ${howToInstall()}`;
  if (IS_MAC && !findProgram(SANDBOX_EXEC)) return `${SANDBOX_EXEC} is missing; run ctxd in a Linux virtual machine`;
  const failure = await probe();
  return failure === null ? null : `${SANDBOX_NAME} does not work here (${failure}); ${howToRepair()}`;
}

/** A sandbox counts only if a write in its clone works and a write beside it does not. */
async function probe(): Promise<string | null> {
  const folder = mkdtempSync(join(tmpdir(), 'ctxd-probe-'));
  try {
    const own = join(folder, 'clone');
    const [inside, outside] = [join(own, 'inside'), join(folder, 'outside')];
    const masked = join(folder, 'masked');
    for (const path of [own, masked]) mkdirSync(path);
    // Every kind of rule is in use, so that one which this system rejects shows now.
    const mounts: Mounts = {
      own,
      writable: [join(folder, 'settings.json')],
      readOnly: [],
      maskedFolders: [masked],
      sealedFolders: [masked],
      maskedFiles: [],
      ownReadOnly: [],
    };
    const command = ['/bin/sh', '-c', 'echo > "$0"; echo > "$1"', inside, outside];
    const { stderr } = await run([...sandboxArgs(mounts), ...command], { timeoutSeconds: 20 });
    if (existsSync(outside)) return 'it let a write outside the clone through';
    return existsSync(inside) ? null : oneLine(stderr) || 'it ran nothing';
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const INSTALLERS = {
  'apt-get': 'apt-get install',
  dnf: 'dnf install',
  pacman: 'pacman -S',
  zypper: 'zypper install',
  apk: 'apk add',
};

function howToInstall(): string {
  const installer = Object.entries(INSTALLERS).find(([program]) => findProgram(program))?.[1];
  const sudo = process.getuid?.() === 0 ? '' : 'sudo ';
  return installer ? `run \`${sudo}${installer} bubblewrap\`` : "install your system's package `bubblewrap`";
}

function howToRepair(): string {
  if (IS_MAC) return "macOS's sandboxes do not nest, so start ctxd from a plain terminal and not from inside an agent";
  if (process.env.container || ['/.dockerenv', '/run/.containerenv'].some((path) => existsSync(path))) {
    return (
      'this is a container, which must allow namespaces: start it with `--security-opt seccomp=unconfined ' +
      '--security-opt apparmor=unconfined --security-opt systempaths=unconfined`'
    );
  }
  if (readKernelSetting('kernel/apparmor_restrict_unprivileged_userns') === '1') {
    const profile = `profile bwrap ${findProgram('bwrap')} flags=(unconfined) { userns, }`;
    return (
      `AppArmor restricts user namespaces, so give bubblewrap a profile: \`echo 'abi <abi/4.0>, ${profile}' | ` +
      'sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`'
    );
  }
  if (readKernelSetting('kernel/unprivileged_userns_clone') === '0') {
    return 'user namespaces are off, so run `sudo sysctl kernel.unprivileged_userns_clone=1`';
  }
  if (readKernelSetting('user/max_user_namespaces') === '0') {
    return 'user namespaces are off, so run `sudo sysctl user.max_user_namespaces=15000`';
  }
  return 'it needs bubblewrap 0.8 or later, and a kernel that allows user namespaces';
}

function readKernelSetting(name: string): string | null {
  try {
    return readFileSync(`/proc/sys/${name}`, 'utf8').trim();
  } catch {
    // This kernel has no such setting.
    return null;
  }
}
