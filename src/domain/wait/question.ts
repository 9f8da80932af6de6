/** What `layby ask` put to a person. */
export interface Question {
  id: string;
  /** The request that made it. */
  request?: string;
  host: string;
  owner: string;
  text: string;
  /** The task from inside which it was asked. */
  task?: string;
  asked_at: string;
  state: 'open' | 'answered' | 'withdrawn';
  answer?: { text: string; by: string; at: string };
}

export interface QuestionRequests {
  answer: { text: string };
  withdraw: object;
}
