// What `init` reads from the person and tells them: its flags, its offers and its report.
import type { Environment } from "../../base/environment.ts";
import { Refusal } from "../../base/errors.ts";
import { shellQuote } from "../../claude/shell.ts";
import type { Flags } from "../../cli/arguments.ts";
import { indent } from "./edits.ts";
import { init, type InitOptions, type Installed } from "./init.ts";
import { isOnPath, ownBinFolder } from "./link.ts";
import { checkLines } from "./suggest_checks.ts";

export const INIT_FLAGS = {
  "vault": "text",
  "user": "switch",
  "strict": "switch",
  "checks": "switch",
  "statusline": "switch",
  "link": "switch",
  "github": "switch",
  "action": "text",
  "dry-run": "switch",
} as const;

/** The options that a command line gives. `nearest` finds the workspace when it names none. */
export function initOptions(
  words: string[],
  { args, flags }: { args: string[]; flags: Flags<typeof INIT_FLAGS> },
  nearest: () => string,
): InitOptions {
  // The parser has no flag whose value is optional, so the folder of `--link` is among the arguments.
  const at = flags.link ? args.indexOf(words[words.indexOf("--link") + 1]) : -1;
  const [workspace = nearest(), extra] = args.filter((_, index) => index !== at);
  if (extra !== undefined) throw new Refusal(`Unexpected "${extra}". Name one workspace.`);
  return { ...flags, workspace, link: args[at] ?? flags.link, dryRun: flags["dry-run"] };
}

const EVERYDAY_WORK = "test, lint, format, build and install under plan:run";

interface Offer {
  flag: "checks" | "statusline" | "link";
  /** What it does, as an order. */
  action: string;
  details?: string[];
}

/** What an install with these options leaves undone, and a flag would do. */
function findOffers(installed: Installed, options: InitOptions, env: Environment): Offer[] {
  const checks = checkLines(installed.suggested).map(indent);
  const folder = installed.link || isOnPath(env) ? undefined : ownBinFolder(env);
  const open: Offer[] = [];
  if (checks.length) {
    const action = `Let agents run these checks on each step, and ${EVERYDAY_WORK}, unasked`;
    open.push({ flag: "checks", action, details: checks });
  } else if (installed.suggestedRules.length) {
    open.push({ flag: "checks", action: `Let agents ${EVERYDAY_WORK}, unasked` });
  }
  if (installed.statusline === "none") {
    open.push({ flag: "statusline", action: "Show the plan's progress in the status line" });
  }
  if (folder) open.push({ flag: "link", action: `Link "vaultgate" into ${folder}` });
  return open.filter(({ flag }) => !options[flag]);
}

/** Puts each offer to the person, before anything is changed. It returns the options with their answers. */
export async function withAnswers(
  options: InitOptions,
  env: Environment,
  ask: (question: string) => boolean,
): Promise<InitOptions> {
  const planned = await init({ ...options, dryRun: true }, env);
  const answered = { ...options };
  for (const { flag, action, details = [] } of findOffers(planned, options, env)) {
    const rules = flag === "checks" ? planned.suggestedRules.map(indent) : [];
    answered[flag] = ask([...details, ...rules, `${action}?`].join("\n"));
  }
  return answered;
}

/** Where `init` was run: in a terminal that answered the offers, a script, or a client's session. */
type Route = "asked" | "unasked" | "session";

export function describeInstall(
  installed: Installed,
  options: InitOptions,
  env: Environment,
  route: Route,
): string {
  const { version, workspace, vault, repos, launcher, link, changes, notes } = installed;
  const command = isOnPath(env) ? "vaultgate" : shellQuote(launcher);
  const again = route === "session" ? "/vaultgate:setup" : "run init again with";
  const open = route === "asked" ? [] : findOffers(installed, options, env);
  const unlinked = !link && !isOnPath(env) && !ownBinFolder(env);
  const start = `cd ${shellQuote(workspace)} && claude`;
  return [
    `${options.dryRun ? "Would install" : "Installed"} vaultgate ${version} in ${workspace}`,
    ...changes.map(indent),
    `Vault: ${vault}`,
    `Repos: ${Object.keys(repos).join(", ")}`,
    ...notes,
    ...open.flatMap((
      offer,
    ) => [`${offer.action}: ${again} --${offer.flag}`, ...offer.details ?? []]),
    ...unlinked ? [`Link "vaultgate" into a folder on your PATH: ${again} --link DIR`] : [],
    ...options.dryRun ? [] : [
      `Prove that the gates hold: ${command} doctor`,
      "",
      route === "session"
        ? "This session loads only part of it. Leave it with /exit, start a new one, and ask for a feature:"
        : "Next, start Claude Code and ask for a feature:",
      `  ${start}`,
      "Or have one built unattended, up to a green pull request:",
      `  ${command} plan:run --watch --budget 20 --request "WHAT YOU WANT"`,
    ],
  ].join("\n");
}
