import { provisionTemporalCli } from '../../src/runtime/temporal-cli.ts';

/** Once, before test files race each other to it. */
export default async function setup() {
  await provisionTemporalCli();
}
