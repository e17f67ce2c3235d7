// What a search of transcripts finds. The viewer and a report's own script both follow this.

type Text = string | null | undefined;

export interface SearchedTurn {
  given?: { content: Text }[];
  asked?: Text;
  text?: Text;
  reasoning?: Text;
  calls: { code: string; output?: Text }[];
}

const FIELDS = ['taskId', 'question', 'gold', 'response', 'reasoning', 'extracted', 'error'] as const;

export type SearchedSample = Partial<Record<(typeof FIELDS)[number], Text>> & { turns?: SearchedTurn[] | null };

/** Matches the text as it is typed, in either letter case. */
export function patternOf(text: string, flags = ''): RegExp {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), `iu${flags}`);
}

export function textsOfTurn({ given = [], asked, text, reasoning, calls }: SearchedTurn): Text[] {
  const ofCalls = calls.flatMap(({ code, output }) => [code, output]);
  return [...given.map(({ content }) => content), asked, text, reasoning, ...ofCalls];
}

/** Spaces around the text are ignored, and an empty one finds every sample. */
export function matcherOf(text: string): (sample: SearchedSample) => boolean {
  const pattern = patternOf(text.trim());
  const holds = (searched: Text): boolean => pattern.test(searched ?? '');
  return (sample) =>
    FIELDS.some((field) => holds(sample[field])) || (sample.turns ?? []).some((turn) => textsOfTurn(turn).some(holds));
}
