// The ways in which an install fails without a word, checked by reading its files.
import { extract } from "@std/front-matter/unstable-yaml";
import { join } from "@std/path/posix/join";
import { claudeHome } from "../base/environment.ts";
import { explain } from "../base/errors.ts";
import {
  asObject,
  asText,
  compactJson,
  type JsonObject,
  readObject,
  tryObject,
} from "../base/json.ts";
import { absolute, ancestors, isWithin, realTarget } from "../base/paths.ts";
import { isFolder, MIB, readText, statOf } from "../base/read.ts";
import { CRITIC } from "../claude/agents.ts";
import { handlersOf, loadedSettings, settingsFiles } from "../claude/settings.ts";
import { settingsFault } from "../claude/settings_schema.ts";
import { missingHook, switchedOff } from "../claude/tamper.ts";
import { listPlans } from "../plans/files.ts";
import { shownStates } from "../plans/select.ts";
import { isOpen } from "../plans/state.ts";
import { reviewerDefinition, reviewerFault } from "../workflow/reviewer_definition.ts";
import { ROLES } from "../workflow/roles.ts";
import type { Manifest } from "../workspace/manifest.ts";
import { INSTALL_FOLDER, requireVault, type Workspace } from "../workspace/workspace.ts";
import { MARKDOWN_MARKS } from "./block.ts";
import { findRepos } from "./discover.ts";
import { COMMANDS, HOOKS, scriptOf } from "./grants.ts";
import { LAUNCHER } from "./launcher.ts";
import { TASK_TOOLS } from "./settings_edit.ts";
import { packagesInUse } from "./vendor.ts";
import {
  DEADLINE,
  DENO_CONFIG,
  denoConfig,
  ENV_FILE,
  hookMark,
  IMPORT_MAP,
  RUNTIME,
  wiring,
  WRITABLE,
} from "./wiring.ts";

export interface Finding {
  level: "ok" | "warning" | "error";
  message: string;
}

export type Check = (
  workspace: Workspace & { root: string },
  manifest: Manifest,
) => Finding[] | Promise<Finding[]>;

export const ok = (message: string): Finding => ({ level: "ok", message });
export const warning = (message: string): Finding => ({ level: "warning", message });
export const error = (message: string): Finding => ({ level: "error", message });

const REINIT = "Run init again.";
const MANAGED = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];
const ALIAS = /^(opus|sonnet|haiku|fable|inherit)$/;

const vaultAndRepos: Check = (workspace) => {
  const { root, repos, vault, env } = workspace;
  const unlisted = findRepos(root, requireVault(workspace))
    .filter((folder) => !repos.some(({ path }) => path === realTarget(join(root, folder))));
  return [
    ok(`The vault is ${vault}${env.get("VAULTGATE_VAULT") ? ", set by VAULTGATE_VAULT" : ""}.`),
    ...repos.length ? [] : [error(`The config lists no repo, so no code is gated. ${REINIT}`)],
    ...repos.filter(({ path }) => !isFolder(path)).map(({ name, path }) =>
      warning(`The repo ${name} is not at "${path}".`)
    ),
    ...unlisted.map((folder) =>
      warning(`The repo "${folder}" is not in the config, so it is not gated.`)
    ),
  ];
};

const files: Check = ({ root }) => {
  const install = join(root, INSTALL_FOLDER);
  const scripts = [
    ...Object.keys(HOOKS).map((name) => `hooks/${name}.ts`),
    ...Object.keys(COMMANDS).map(scriptOf),
  ];
  const support = [RUNTIME, DEADLINE, WRITABLE, ENV_FILE, DENO_CONFIG, LAUNCHER, IMPORT_MAP];
  const lost = [...support, ...scripts].find((name) => !statOf(join(install, name))?.size);
  if (lost) return [error(`"${join(install, lost)}" is missing or empty. ${REINIT}`)];
  return [ok(`The scripts and Deno are in place, and @std is ${packagesInUse(install)}.`)];
};

const hooksLoad: Check = ({ root, env, config }, manifest) => {
  const paths = settingsFiles(root, env);
  const home = paths[manifest.scope];
  const findings: Finding[] = [];
  let copies = 0;
  const managed = MANAGED.map((folder) => `${folder}/managed-settings.json`);
  for (const path of new Set([...Object.values(paths), ...managed])) {
    const text = readText(path, MIB) ?? "{}";
    const settings = tryObject(text.trim() || "{}");
    const fault = settings ? settingsFault(settings) : "it is not valid JSON";
    if (fault) {
      findings.push((path === home ? error : warning)(`Claude Code ignores "${path}": ${fault}.`));
    }
    const off = settings?.allowManagedHooksOnly
      ? '"allowManagedHooksOnly" is set'
      : switchedOff(settings ?? {});
    if (off) findings.push(error(`No gate holds, because ${off} in "${path}".`));
    copies += handlersOf(settings?.hooks).filter(({ handler }) =>
      String(handler.command).includes(hookMark(root))
    ).length;
  }
  const vault = realTarget(absolute(root, config.vault, env.home));
  const target = { root, vault, user: home === paths.user };
  const wanted = wiring(target);
  const grants = join(root, INSTALL_FOLDER, DENO_CONFIG);
  if (readText(grants) !== compactJson(denoConfig(target))) {
    findings.push(error(`The permissions in "${grants}" are altered or out of date. ${REINIT}`));
  }
  const event = missingHook(tryObject(readText(home, MIB) ?? "") ?? {}, wanted);
  if (event) {
    findings.push(
      error(`The ${event} hook in "${home}" is missing, altered or out of date. ${REINIT}`),
    );
  } else if (copies > handlersOf(wanted).length) {
    findings.push(error(`Some hooks are installed twice. ${REINIT}`));
  }
  if (!findings.length) {
    findings.push(ok(`The hooks are in ${home}. A session started with --bare loads none.`));
  }
  if (home !== paths.user) {
    const here = env.cwd !== root && isWithin(root, env.cwd);
    const advice = "In a subfolder it loads no gates, unless you run init --user.";
    findings.push((here ? warning : ok)(`Start Claude Code in ${root}. ${advice}`));
  }
  if (!loadedSettings(root, env).some((each) => asObject(each.env)[TASK_TOOLS] === "1")) {
    findings.push(ok(`The task tools are off (${TASK_TOOLS}). No other gate depends on them.`));
  }
  return findings;
};

function agentFindings(name: string, path: string): Finding[] {
  const text = readText(path) ?? "";
  let fields: JsonObject;
  try {
    fields = asObject(extract(text).attrs);
  } catch (cause) {
    // The YAML parsers throw errors of several classes, and each means the same.
    return [error(`Claude Code cannot load "${path}": ${explain(cause).split("\n")[0]}`)];
  }
  const findings: Finding[] = [];
  const model = asText(fields.model) || "inherit";
  if (fields.name !== name) findings.push(error(`"${path}" must have "name: ${name}".`));
  const mayEdit = /\b(Edit|Write)\b/.test(String(fields.tools ?? "Edit")) &&
    !/\bEdit\b/.test(String(fields.disallowedTools));
  if (name === "reviewer" && mayEdit) {
    const problem = `"${path}" has edit tools, so it may not be meant as the gates' reviewer.`;
    findings.push(warning(`${problem} Delete it and run init for the stock one.`));
  }
  if (!ALIAS.test(model)) {
    const advice = "An alias such as opus or sonnet follows new releases.";
    findings.push(warning(`"${path}" pins the model "${model}". ${advice}`));
  }
  if (!/^(low|medium|high|xhigh|max|)$/.test(asText(fields.effort))) {
    findings.push(warning(`"${path}" has the unknown effort "${fields.effort}".`));
  }
  return findings;
}

const agents: Check = ({ root, env }) => {
  const findings = [...Object.keys(ROLES), CRITIC].flatMap((name) => {
    const folders = [join(root, ".claude"), claudeHome(env)];
    const path = folders.map((folder) => join(folder, `agents/${name}.md`)).find(statOf);
    return path ? agentFindings(name, path) : [error(`The ${name} agent is missing. ${REINIT}`)];
  });
  for (const settings of loadedSettings(root, env)) {
    const variables = Object.keys(asObject(settings.env))
      .filter((name) => /^(CLAUDE_CODE_SUBAGENT_MODEL|ANTHROPIC_DEFAULT_\w+_MODEL)$/.test(name));
    const pins = [.../\d-\d|^claude-/.test(asText(settings.model)) ? ["model"] : [], ...variables];
    findings.push(...pins.map((name) => warning(`Your settings pin a model with "${name}".`)));
  }
  if (!readText(join(root, "CLAUDE.md"))?.includes(MARKDOWN_MARKS.begin)) {
    const problem = "CLAUDE.md has no vaultgate block, so the orchestrator does not know the loop.";
    findings.push(warning(`${problem} ${REINIT}`));
  }
  if (findings.length) return findings;
  return [ok("The agents are in place, and name their models by alias.")];
};

const reviewer: Check = async (workspace) => {
  const definition = await reviewerDefinition(workspace);
  const states = (await shownStates(workspace, listPlans(workspace))).filter(isOpen);
  const faults = states.flatMap(({ plan }) => reviewerFault(plan, definition) ?? []).map(error);
  const { paths } = definition;
  if (paths.length < 2) return faults;
  const rivals = `Several files define the reviewer, and Claude Code uses one: ${
    paths.join(", ")
  }.`;
  return [...faults, warning(rivals)];
};

const trust: Check = ({ root, env }) => {
  const path = join(env.get("CLAUDE_CONFIG_DIR") ?? env.home ?? "/", ".claude.json");
  const projects = asObject(readObject(path, 256 * MIB)?.projects);
  if ([...ancestors(root)].some((folder) => asObject(projects[folder]).hasTrustDialogAccepted)) {
    return [ok("Claude Code trusts the workspace.")];
  }
  const advice = "Start it there once and accept, or it ignores the allow rules.";
  return [warning(`Claude Code does not trust the workspace yet. ${advice}`)];
};

/** Each check, and how bad it is when it cannot be made. */
export const CHECKS: [Check, (message: string) => Finding][] = [
  [vaultAndRepos, error],
  [files, error],
  [hooksLoad, error],
  [agents, error],
  [reviewer, warning],
  [trust, warning],
];
