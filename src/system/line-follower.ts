import { readRange } from './files';

/** Reads the whole lines that a file gains, in bounded memory. A line over `longest` bytes comes in pieces. */
export class LineFollower {
  /** The file's size at the last read. */
  size = 0;
  private scanned = 0;

  constructor(
    private readonly path: string,
    private readonly longest: number,
  ) {}

  /** The next lines, up to `longest` bytes of them. */
  next(): string[] {
    const { bytes, size } = readRange(this.path, this.scanned, this.longest);
    const whole = bytes.lastIndexOf('\n') + 1 || (bytes.length === this.longest ? this.longest : 0);
    this.size = size;
    this.scanned += whole;
    return whole > 0 ? bytes.toString('utf8', 0, whole).split('\n') : [];
  }

  *toEnd(): Generator<string> {
    for (let lines = this.next(); lines.length > 0; lines = this.next()) yield* lines;
  }
}
