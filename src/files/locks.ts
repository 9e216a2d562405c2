import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

interface FileLocks {
  tryLock(descriptor: number): boolean;
  waitForLock(descriptor: number): Promise<void>;
}

const PACKAGE = 'fs-native-extensions';

/**
 * Loads the kernel's file locks. On Alpine the package looks for a musl build, and has none. Its Linux build uses only
 * functions that musl has too, so that one is put in its place.
 */
export function loadFileLocks(): FileLocks {
  const require = createRequire(import.meta.url);
  try {
    return require(PACKAGE);
  } catch (error) {
    if (process.platform !== 'linux' || (error as NodeJS.ErrnoException).code !== 'ADDON_NOT_FOUND') throw error;
    const folder = dirname(require.resolve(PACKAGE));
    const addon = join(folder, 'prebuilds', `linux-${process.arch}`, `${PACKAGE}.node`);
    require(addon);
    require.cache[join(folder, 'binding.js')] = require.cache[addon];
    return require(PACKAGE);
  }
}
