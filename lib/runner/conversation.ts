// One agent's turns, each within the run's bounds on money and time.
import type { Cost } from "../ledger/events.ts";
import type { Plan } from "../plans/state/plan.ts";
import { takeTurn, type Turn } from "./client.ts";
import type { Runner } from "./context.ts";
import { type Denial, deniedCall } from "./denials.ts";
import { STOPPED } from "./endings.ts";
import type { ProgressLine } from "./progress.ts";

const CARRY_ON =
  "vaultgate: you were paused. Carry on, or give your whole final message again if you were done.";

export class Conversation {
  /** The id of the client's session. */
  readonly agent = crypto.randomUUID();
  /** The cost of all its turns. */
  readonly cost: Cost = {};
  private readonly began: number;
  private turns = 0;

  constructor(
    private readonly runner: Runner,
    private readonly type: string,
    private readonly plan: Plan | undefined,
    private readonly line: ProgressLine,
  ) {
    this.began = runner.bounds.now;
    runner.bounds.spent.push(this.cost);
  }

  /** Sends a prompt and waits for the answer. An agent that uses up its share gets another, while any is left. */
  async ask(first: string): Promise<Omit<Turn, "cost">> {
    const { runner, agent, type, plan, line, began, cost } = this;
    const denials: Denial[] = [];
    for (let prompt = first;; prompt = CARRY_ON) {
      using share = await runner.bounds.takeShare();
      if (!share) return { ending: STOPPED, model: "", denials };
      // The client counts a resumed session's earlier turns against its limit.
      const usd = share.usd && Math.ceil((share.usd + (cost.usd ?? 0)) * 1e6) / 1e6;
      const resume = this.turns++ > 0;
      const turn = await takeTurn(runner, { agent, type, plan, line, began, prompt, resume, usd });
      this.record(turn, share.usd);
      denials.push(...turn.denials);
      const { ending, model } = turn;
      if (ending.how !== "spent") return { ending, model, denials };
      // The limit that it met was one in `run.args`.
      if (!usd || (cost.usd ?? 0) < usd) {
        return { ending: { ...ending, how: "refused" }, model, denials };
      }
    }
  }

  private record(turn: Turn, share = 0): void {
    const { runner: { workspace, bounds, denied }, cost } = this;
    // A client that was ended reports no money, so it is taken to have spent its whole share.
    if (turn.cost.usd === undefined && turn.cost.tokens?.output) bounds.unreported += share;
    if (turn.cost.usd !== undefined || cost.usd === undefined) Object.assign(cost, turn.cost);
    cost.seconds = Math.round((bounds.now - this.began) / 1000);
    for (const found of turn.denials.map((denial) => deniedCall(workspace, denial))) {
      if (!denied.some(({ call }) => call === found.call)) denied.push(found);
    }
  }
}
