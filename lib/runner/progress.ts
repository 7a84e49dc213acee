// Shows progress on stderr. Finished work scrolls by, and on a terminal the running tasks stay
// below it.
import type { Environment } from "../base/environment.ts";
import { unlessFailed } from "../base/errors.ts";
import { findSecrets } from "../base/secrets.ts";
import { oneLine, splitLines } from "../base/text.ts";
import { writeAll } from "../base/write.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 120;

export interface ProgressLine extends Disposable {
  show(activity: string): void;
  end(result: string): void;
}

interface Task {
  name: string;
  began: number;
  activity: string;
}

function elapsed(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export class Progress implements Disposable {
  /** How many of each plan's steps are done, for the last line on a terminal. */
  readonly standing = new Map<string, string>();
  private readonly tasks = new Set<Task>();
  private readonly isTerminal: boolean;
  private readonly timer?: ReturnType<typeof setInterval>;
  private drawn = 0;
  private frame = 0;

  constructor(private readonly env: Environment, private readonly describeCost: () => string) {
    this.isTerminal = Deno.stderr.isTerminal() && env.get("TERM") !== "dumb";
    if (this.isTerminal) this.timer = setInterval(() => this.draw(), FRAME_MS);
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    this.tasks.clear();
    this.draw();
  }

  /** Prints a line that stays. */
  say(text: string): void {
    this.draw(splitLines(text).map((line) => `${line.replace(/\p{Cc}/gu, " ")}\n`).join(""));
  }

  begin(name: string): ProgressLine {
    const { env } = this;
    const task = { name, began: env.now().getTime(), activity: "" };
    const stamped = (text: string): void =>
      this.say(`${env.now().toTimeString().slice(0, 8)}  ${oneLine(text)}`);
    this.tasks.add(task);
    if (!this.isTerminal) stamped(name);
    return {
      show: (activity) => task.activity = oneLine(findSecrets(activity).text),
      end: (result) => {
        this.tasks.delete(task);
        stamped(`${name}: ${result} (${elapsed(env.now().getTime() - task.began)})`);
      },
      [Symbol.dispose]: () => this.tasks.delete(task),
    };
  }

  private draw(permanent = ""): void {
    const now = this.env.now().getTime();
    const spinner = SPINNER[this.frame++ % SPINNER.length];
    const lines = [...this.tasks].map(({ name, began, activity }) =>
      `${spinner} ${elapsed(now - began).padStart(6)}  ${name}  ${activity}`
    );
    const footer = ["", ...this.standing.values(), this.describeCost()].join("  ");
    const live = this.isTerminal && lines.length ? [...lines, footer] : [];
    const erase = this.drawn ? `\x1b[${this.drawn}F\x1b[J` : "";
    this.drawn = live.length;
    // With wrapping off, each line takes one row whatever its width.
    const text = erase + permanent + (live.length ? `\x1b[?7l${live.join("\n")}\x1b[?7h\n` : "");
    // A terminal that has closed must not stop the run from ending its agents and saving its
    // report.
    unlessFailed(() => writeAll(Deno.stderr, new TextEncoder().encode(text)));
  }
}
