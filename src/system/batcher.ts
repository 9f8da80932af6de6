/** Keeps one request in flight; items added meanwhile are batched into the next. */
export class Batcher<Item, Answer> {
  private tail: Promise<unknown> = Promise.resolve();
  /** The batch that still takes items. */
  private next?: { items: Item[]; size: number; done: Promise<Answer> };

  constructor(
    private readonly maxSize: number,
    private readonly send: (items: Item[]) => Promise<Answer>,
  ) {}

  /** The answer to the batch that took `items`, and where in that batch they start. */
  async add(items: Item[], size: number = items.length): Promise<{ answer: Answer; offset: number }> {
    if (!this.next || this.next.size >= this.maxSize) {
      const batch: Item[] = [];
      const done = this.tail.then(() => {
        if (this.next?.items === batch) this.next = undefined;
        return this.send(batch);
      });
      this.next = { items: batch, size: 0, done };
      this.tail = done.catch(() => {});
    }
    const offset = this.next.items.length;
    this.next.items.push(...items);
    this.next.size += size;
    return { answer: await this.next.done, offset };
  }

  /** Settles when all that was added so far is answered. */
  settled(): Promise<unknown> {
    return this.tail;
  }
}
