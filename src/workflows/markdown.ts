/** Text from a user or an endpoint, as a code span, so that the web UI makes no link or image of it. */
export function asCode(text: string): string {
  return `\`${text.replace(/[`|]/g, "'").replace(/\s+/g, ' ')}\``;
}
