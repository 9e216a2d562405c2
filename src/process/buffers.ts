/** The marker is ASCII, since one other character would double the size of the whole text in memory. */
const GAP = '\n[... the middle of the output is left out ...]\n';

/** Keeps the start and the end of a stream, about this many bytes of each. */
export class HeadTailBuffer {
  bytes = 0;
  private readonly head: Buffer[] = [];
  private tail: TailBuffer | null = null;

  constructor(private readonly size: number) {}

  push(chunk: Buffer): void {
    if (this.bytes >= this.size) this.tail ??= new TailBuffer(this.size);
    (this.tail ?? this.head).push(chunk);
    this.bytes += chunk.length;
  }

  text(): string {
    const gap = Buffer.from(this.tail?.overflowed ? GAP : '');
    return Buffer.concat([...this.head, gap, ...(this.tail?.parts() ?? [])]).toString();
  }
}

/** Keeps the last bytes of a stream in one buffer that is written round and round, so that a flood allocates nothing. */
export class TailBuffer {
  private readonly ring: Buffer;
  private written = 0;

  constructor(capacity: number) {
    this.ring = Buffer.allocUnsafe(capacity);
  }

  get overflowed(): boolean {
    return this.written > this.ring.length;
  }

  push(chunk: Buffer): void {
    for (let offset = 0; offset < chunk.length; ) {
      const copied = chunk.copy(this.ring, this.written % this.ring.length, offset);
      offset += copied;
      this.written += copied;
    }
  }

  clear(): void {
    this.written = 0;
  }

  text(mostBytes?: number): string {
    return Buffer.concat(this.parts(mostBytes)).toString();
  }

  /** Returns the last bytes, oldest first. They are valid until the next push. */
  parts(mostBytes = this.ring.length): Buffer[] {
    const size = Math.min(mostBytes, this.written, this.ring.length);
    const oldest = (this.written - size) % this.ring.length;
    const first = this.ring.subarray(oldest, oldest + size);
    return [first, this.ring.subarray(0, size - first.length)];
  }
}
