/** How the accounts' gates stood at one moment. It comes with a task's results, and spares the next step the question. */
export interface GateNews {
  at: number;
  /** An account that is not listed has never been capped. */
  gates: { account: string; generation: number; open: boolean }[];
}

export interface WithNews {
  news?: GateNews;
}

/** The generation of an account's gate, if the news has it open. */
export function openIn(news: GateNews | undefined, account: string): number | undefined {
  const gate = news && (news.gates.find((listed) => listed.account === account) ?? { generation: 0, open: true });
  return gate?.open ? gate.generation : undefined;
}
