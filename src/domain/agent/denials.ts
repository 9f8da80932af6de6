export const MOST_DENIALS = 20;

/** A developer's summary, with what its CLI has refused it. The agent itself may not mention that. */
export function withDenials(summary: string, denied: string[] = []): string {
  if (denied.length === 0) return summary;
  const list = denied.map((denial) => `- ${denial}`).join('\n');
  return `${summary}\n\nNote from layby: the agent's CLI denied it these, so part of the work may be missing.\n\n${list}`.trimStart();
}
