// One agent's turns, each within the run's bounds on money and time.
import { count } from "../base/text.ts";
import type { Cost } from "../ledger/events.ts";
import type { Plan } from "../plans/state/plan.ts";
import { type Denial, takeTurn, type Turn } from "./client.ts";
import { deadlineOf, haltOf, type Runner, unspentBudget } from "./context.ts";
import { deniedCall } from "./denials.ts";
import { type Ending, STOPPED } from "./endings.ts";
import type { ProgressLine } from "./progress.ts";

const CARRY_ON =
  "vaultgate: you were paused. Carry on, or give your whole final message again if you were done.";

/** A part of the budget that one client may spend. */
interface Share extends Disposable {
  usd?: number;
}

/**
 * Sets aside a part of what no other client may spend, and leaves as much for each job that could
 * still start. It gives nothing once the run is ending.
 */
async function takeShare(runner: Runner): Promise<Share | undefined> {
  const { shared: { shares, widths }, options: { budget, jobs } } = runner;
  while (!haltOf(runner)) {
    if (budget === undefined) return { [Symbol.dispose](): void {} };
    const free = shares.values().reduce((left, usd) => left - usd, unspentBudget(runner));
    if (free <= 0) {
      await Promise.race(shares.keys());
      continue;
    }
    // The model is told its limit, and may hurry if that is low. So nothing is kept for jobs that cannot start.
    const possible = Math.min(jobs, widths.values().reduce((sum, width) => sum + width, 0));
    const usd = free / Math.max(1, possible - shares.size);
    const { promise, resolve } = Promise.withResolvers<void>();
    shares.set(promise, usd);
    return {
      usd,
      [Symbol.dispose](): void {
        shares.delete(promise);
        resolve();
      },
    };
  }
}

export class Conversation {
  /** The id of the client's session. */
  readonly agent = crypto.randomUUID();
  /** The cost of all its turns. */
  readonly cost: Cost = {};
  private readonly began: number;
  private hasSpoken = false;

  constructor(
    private readonly runner: Runner,
    private readonly type: string,
    private readonly plan: Plan | undefined,
    private readonly line: ProgressLine,
  ) {
    this.began = this.now;
  }

  private get now(): number {
    return this.runner.workspace.env.now().getTime();
  }

  /** Sends a prompt and waits for the answer. An agent that uses up its share gets another, while any is left. */
  async ask(prompt: string): Promise<Omit<Turn, "cost">> {
    const denials: Denial[] = [];
    for (let text = prompt;; text = CARRY_ON) {
      using share = await takeShare(this.runner);
      if (!share) return { ending: STOPPED, model: "", denials };
      const { ending, model, ...turn } = await this.takeTurn(text, share);
      denials.push(...turn.denials);
      if (ending.how !== "spent") return { ending, model, denials };
      // The limit that it met was one in `run.args`.
      if (!turn.isShareSpent) return { ending: { ...ending, how: "refused" }, model, denials };
    }
  }

  private limit(): { milliseconds: number; ending: Ending } {
    const minutes = this.runner.workspace.config.run.agentMinutes;
    const cause = `it worked for the ${count(minutes, "minute")} that "run.agentMinutes" allows`;
    const own = this.began + minutes * 60_000;
    const end = Math.min(own, deadlineOf(this.runner));
    const ending: Ending = end === own ? { how: "crashed", cause } : STOPPED;
    return { milliseconds: end - this.now, ending };
  }

  private async takeTurn(prompt: string, share: Share): Promise<Turn & { isShareSpent: boolean }> {
    const { runner: { workspace, shared, stop }, agent, type, plan, cost } = this;
    if (!this.hasSpoken) shared.spent.push(cost);
    // The client counts a resumed session's earlier turns against its limit.
    const usd = share.usd && Math.ceil((share.usd + (cost.usd ?? 0)) * 1e6) / 1e6;
    const turn = await takeTurn(workspace, {
      ...{ agent, type, plan, prompt, usd, stop },
      resume: this.hasSpoken,
      limit: this.limit(),
      variables: shared.variables,
      show: this.line.show,
    });
    this.hasSpoken = true;
    // A client that was ended reports no money, so it is taken to have spent its whole share.
    if (turn.cost.usd === undefined && turn.cost.tokens?.output) {
      shared.unreported += share.usd ?? 0;
    }
    if (turn.cost.usd !== undefined || cost.usd === undefined) Object.assign(cost, turn.cost);
    cost.seconds = Math.round((this.now - this.began) / 1000);
    for (const found of turn.denials.map((denial) => deniedCall(workspace, denial))) {
      if (!shared.denied.some(({ call }) => call === found.call)) shared.denied.push(found);
    }
    return { ...turn, isShareSpent: usd !== undefined && (cost.usd ?? 0) >= usd };
  }
}
