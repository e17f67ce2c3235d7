import { Repository } from './repository.ts';

export const CHECK_IN_MS = 3000;

/** Workers started with `agent0 worker`, which serve every run and have no supervisor to vouch for them. */
export class Workers extends Repository {
  async checkIn(id: string): Promise<void> {
    const seenAt = Date.now();
    await this.db
      .insertInto('workers')
      .values({ id, seenAt })
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ seenAt }))
      .execute();
  }

  async checkOut(id: string): Promise<void> {
    await this.db.deleteFrom('workers').where('id', '=', id).execute();
  }

  async anyAlive(): Promise<boolean> {
    const since = Date.now() - 3 * CHECK_IN_MS;
    return Boolean(await this.db.selectFrom('workers').select('id').where('seenAt', '>', since).executeTakeFirst());
  }
}
