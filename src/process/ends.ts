import { Tail } from './tail.ts';

/** ASCII, since one other character would double the size of the whole text in memory. */
const GAP = '\n[... the middle of the output is left out ...]\n';

/** The start and the end of a stream, about this many bytes of each. */
export class Ends {
  bytes = 0;
  private readonly head: Buffer[] = [];
  private tail: Tail | null = null;

  constructor(private readonly size: number) {}

  push(chunk: Buffer): void {
    if (this.bytes >= this.size) this.tail ??= new Tail(this.size);
    (this.tail ?? this.head).push(chunk);
    this.bytes += chunk.length;
  }

  text(): string {
    const gap = Buffer.from(this.tail?.overflowed ? GAP : '');
    return Buffer.concat([...this.head, gap, ...(this.tail?.parts() ?? [])]).toString();
  }
}
