import { provisionTemporalCli } from '../../src/runtime/temporal-cli.ts';
import { findPostgres } from './postgres.ts';

/** Once, before test files race each other to it. */
export default async function setup() {
  await provisionTemporalCli();
  findPostgres();
}
