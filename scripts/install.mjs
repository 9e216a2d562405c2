// Installs the dependencies when they are missing or stale, so that `npm test` and `npm run demo` work on a fresh clone.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = realpathSync(fileURLToPath(new URL('..', import.meta.url)));
// During `npm install -g`, the global flags are still in the environment.
const HERE = ['--global=false', '--location=project', '--dry-run=false', '--prefix', root];

unlinkGlobalInstall();
if (needsInstall()) {
  execFileSync('npm', ['ci', '--ignore-scripts', '--include=dev', ...HERE], { stdio: ['ignore', 2, 2] });
}

function needsInstall() {
  const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  // npm writes its own record of node_modules within moments of the lockfile, in either order.
  const stale = modified('package-lock.json') > modified('node_modules/.package-lock.json') + 5000;
  return (
    modified('node_modules/esbuild/package.json') === 0 ||
    (stale && !['install', 'ci'].includes(process.env.npm_command))
  );
}

/**
 * For `npm install -g <git url>`, npm prepares a temporary clone with a second `npm install`, which inherits `-g`. That
 * one replaces the folder being installed with a link to the clone, which is deleted moments later. The one entry in
 * `bundleDependencies` makes npm finish this package before it unpacks any dependency into that folder.
 */
function unlinkGlobalInstall() {
  const { _PACOTE_NO_PREPARE_: preparingClone, npm_config_global_prefix: prefix = '' } = process.env;
  const installed = join(prefix, 'lib', 'node_modules', 'ctxd');
  if (!preparingClone || !existsSync(installed) || realpathSync(installed) !== root) return;
  rmSync(installed);
  mkdirSync(installed, { recursive: true });
}
