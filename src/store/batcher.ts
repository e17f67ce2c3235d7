interface Entry<Item> {
  item: Item;
  resolve: () => void;
  reject: (error: unknown) => void;
}

/**
 * Group commit: what arrives in one turn of the event loop, or while the last write is under way, is written together.
 * Nothing waits for a batch to fill, and `add` settles only once its item is committed.
 */
export class Batcher<Item> {
  private readonly queue: Entry<Item>[] = [];
  private writing = false;
  private readonly write: (items: Item[]) => Promise<void>;
  private readonly most: number;

  constructor(most: number, write: (items: Item[]) => Promise<void>) {
    this.most = most;
    this.write = write;
  }

  add(item: Item): Promise<void> {
    if (!this.writing) setImmediate(() => void this.flush());
    this.writing = true;
    return new Promise((resolve, reject) => this.queue.push({ item, resolve, reject }));
  }

  private async flush(): Promise<void> {
    while (this.queue.length > 0) {
      const batch = this.queue.splice(0, this.most);
      await this.write(batch.map(({ item }) => item)).then(
        () => batch.forEach(({ resolve }) => resolve()),
        (error: unknown) => batch.forEach(({ reject }) => reject(error)),
      );
    }
    this.writing = false;
  }
}
