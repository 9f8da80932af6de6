// Seeded text, of the kinds that people and agents write.
import { Dice } from '../../chaos/dice';

const SYLLABLES = 'ba co de fi gu ha jo ké li mo nu pa qui ro sü ta ve wo xi zy 語 → ( ) _ . "'.split(' ');

const times = <T>(count: number, make: () => T): T[] => Array.from({ length: count }, make);

export class Contents {
  readonly dice: Dice;
  private readonly sentences: string[];

  constructor(seed: string) {
    const dice = new Dice(seed);
    const words = times(500, () => times(dice.between(1, 4), () => dice.pick(SYLLABLES)).join(''));
    this.sentences = times(1000, () => `${times(dice.between(3, 14), () => dice.pick(words)).join(' ')}.`);
    this.dice = dice;
  }

  sentence(): string {
    return this.dice.pick(this.sentences) as string;
  }

  lines(least: number, most: number = least): string {
    return times(this.dice.between(least, most), () => this.sentence()).join('\n');
  }

  /** What `claude` prints for a run that goes well, of about this size. */
  transcript(bytes: number): string {
    const said = (type: string, block: object): object => ({ type, message: { model: 'a', content: [block] } });
    const events = [JSON.stringify({ type: 'system', subtype: 'init', session_id: 'a-session' })];
    for (let size = 0; size < bytes; ) {
      const turn = [
        said('assistant', { type: 'text', text: this.lines(1, 8) }),
        said('assistant', { type: 'tool_use', name: 'Bash', input: { command: `echo ${this.sentence()}` } }),
        said('user', { type: 'tool_result', content: this.lines(1, 10).repeat(this.dice.between(1, 12)) }),
      ].map((event) => JSON.stringify(event));
      events.push(...turn);
      size += Buffer.byteLength(turn.join('\n'));
    }
    events.push(JSON.stringify({ type: 'result', subtype: 'success', is_error: false, result: this.lines(5) }));
    return `${events.join('\n')}\n`;
  }
}
