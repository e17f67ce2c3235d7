import type { Command } from 'commander';
import { homeOf, readEnvironment } from '../config/environment.ts';
import { stopSupervisor } from '../runtime/supervisor-client.ts';
import { type JsonOption, show, withExamples, withJson } from './output.ts';

async function down(options: JsonOption): Promise<void> {
  const stopped = await stopSupervisor(homeOf(readEnvironment()));
  show(options, { stopped }, () => (stopped ? 'Stopped.' : 'Nothing was running.'));
}

export function addDownCommand(program: Command): void {
  const command = program
    .command('down')
    .description('stop the worker and the embedded server; unfinished runs can be resumed');
  withExamples(withJson(command).action(down), 'agent0 down');
}
