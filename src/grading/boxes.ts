/** The content of the last closed `\boxed{...}`, or null. */
export function lastBoxed(text: string): string | null {
  const start = text.lastIndexOf('\\boxed{');
  if (start < 0) return null;
  const contentStart = start + '\\boxed{'.length;
  let depth = 1;
  for (let index = contentStart; index < text.length; index++) {
    const character = text[index];
    if (character === '\\') index++;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return text.slice(contentStart, index);
  }
  return null;
}
