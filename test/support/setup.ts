import { provisionTemporalCli } from '../../src/runtime/temporal-cli.ts';
import { findPostgres } from './postgres.ts';

/** Once, before test files race each other to it. */
export default async function setup() {
  await provisionTemporalCli().catch((error) => {
    console.error(error.message);
    process.exit(1);
  });
  findPostgres();
}
