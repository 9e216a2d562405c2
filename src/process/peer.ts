import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** Tells whether one of these processes holds the other end of a TCP connection on this machine. Without /proc it is false. */
export function holdsConnection(pids: number[], ports: { theirs: number; ours: number }): boolean {
  if (pids.length === 0) return false;
  const isPort = (address: string, port: number): boolean =>
    Number.parseInt(address.slice(address.indexOf(':') + 1), 16) === port;
  const table = ['tcp', 'tcp6'].map((name) => orElse('', () => readFileSync(`/proc/net/${name}`, 'utf8'))).join('');
  const sockets = table.split('\n').flatMap((line) => {
    const [, local = '', remote = '', , , , , , , inode] = line.trim().split(/\s+/);
    return isPort(local, ports.theirs) && isPort(remote, ports.ours) ? `socket:[${inode}]` : [];
  });
  return pids.some((pid) =>
    orElse([], () => readdirSync(`/proc/${pid}/fd`)).some((descriptor) =>
      sockets.includes(orElse('', () => readlinkSync(`/proc/${pid}/fd/${descriptor}`))),
    ),
  );
}

/** A process may end, or close a file, while it is being looked at. */
function orElse<Value>(fallback: Value, read: () => Value): Value {
  try {
    return read();
  } catch {
    return fallback;
  }
}
