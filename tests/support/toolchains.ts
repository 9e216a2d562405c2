import { spawnSync } from 'node:child_process';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';

/** What the toolchains need in a scratch home: where they are installed, a warm cache, and no network. */
export const TOOLCHAIN_ENV = {
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
  GOCACHE: join(tmpdir(), `ctxd-test-go-${process.getuid?.()}`),
  GOPROXY: 'off',
  PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1',
  npm_config_update_notifier: 'false',
};

/** Whether this shell line succeeds here, such as `cargo --version`. */
export function works(line: string) {
  return spawnSync('sh', ['-c', line], { env: { PATH: process.env.PATH, ...TOOLCHAIN_ENV } }).status === 0;
}
