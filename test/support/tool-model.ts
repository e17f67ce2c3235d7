// A scripted model that doubles a number with Python, and answers with whatever it was last shown.
import { type Call, completion, type Scripted } from './endpoint.ts';

export const F = '```';
export const block = (code: string) => `${F}python\n${code}\n${F}`;

type Message = { role: string; content: string };

/** The outputs that the request shows the model, oldest first. */
export function outputsIn({ body }: Call): string[] {
  const messages = (body.messages ?? [{ role: 'user', content: body.prompt }]) as Message[];
  return messages.flatMap(({ role, content }) =>
    role === 'tool' ? content : [...content.matchAll(/```output\n([^]*?)\n```/g)].map(([, output]) => output!),
  );
}

export function functionCall(call: Call, given: string, name = 'python'): Scripted {
  const message = {
    tool_calls: [{ id: `id-${call.attempt}`, type: 'function', function: { name, arguments: given } }],
  };
  return completion(call, null, { message, choice: { finish_reason: 'tool_calls' } });
}

/** Runs the programs in turn, where N stands for the task's number. */
export function toolUser(...programs: string[]) {
  return (call: Call) => {
    if (call.task === undefined) return undefined;
    const outputs = outputsIn(call);
    const code = programs[outputs.length]?.replaceAll('N', String(call.task));
    if (!code) return completion(call, `So it is \\boxed{${outputs.at(-1)}}.`);
    return call.body.tools
      ? functionCall(call, JSON.stringify({ code }))
      : completion(call, `Let me see.\n${block(code)}\n`);
  };
}
