// How a report holds transcripts. Most prompts are one template around each question, so each template is held once.
import type { PromptMessage, Transcript } from '../../../engine/results/transcript.ts';
import type { ImageUrls } from '../transcript/messages.tsx';

export interface Template {
  /** The question goes between the parts of each content. */
  prompt: (Omit<PromptMessage, 'content'> & { content: string[] })[];
  tools?: string;
}

export type PackedSample = Omit<Transcript, keyof Template> & { template: number };

export interface Packed {
  samples: PackedSample[];
  templates: Template[];
  images: ImageUrls;
}

export function templateOf({ prompt, tools, question }: Transcript): Template {
  const partsOf = (content: string): string[] => (question ? content.split(question) : [content]);
  return { prompt: prompt.map((message) => ({ ...message, content: partsOf(message.content) })), tools };
}

export function unpack({ template, ...sample }: PackedSample, templates: Template[]): Transcript {
  const { prompt, tools } = templates[template]!;
  const filled = prompt.map((message) => ({ ...message, content: message.content.join(sample.question) }));
  return { ...sample, prompt: filled, tools };
}
