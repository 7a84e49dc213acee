// Whether the agents load and the orchestrator gets its rules, as `init` installed them.
import { claudeHome } from "../../base/environment.ts";
import { asObject, asText } from "../../base/json.ts";
import { absolute } from "../../base/paths.ts";
import { readText, statOf } from "../../base/read.ts";
import { isUnedited, parseFields } from "../../claude/agent_files.ts";
import { CRITIC } from "../../claude/agents.ts";
import { loadedSettings } from "../../claude/settings.ts";
import { ROLES } from "../../workflow/runs/roles.ts";
import { RULES_FILE } from "../../workspace/workspace.ts";
import { error, type Finding, ok, REINIT, type Subject, warning } from "./finding.ts";

function* examineAgent(name: string, path: string): Iterable<Finding> {
  const fields = parseFields(readText(path) ?? "");
  if (typeof fields === "string") {
    yield error(`Claude Code cannot load "${path}": ${fields}`);
    return;
  }
  if (fields.name !== name) yield error(`"${path}" must have "name: ${name}".`);
  const mayEdit = /\b(Edit|Write)\b/.test(String(fields.tools ?? "Edit")) &&
    !/\bEdit\b/.test(String(fields.disallowedTools));
  if (name === "reviewer" && mayEdit) {
    const problem = `"${path}" has edit tools, so it may not be meant as the gates' reviewer.`;
    yield warning(`${problem} Delete it and run init for the stock one.`);
  }
  if (!/^(opus|sonnet|haiku|fable|inherit|)$/.test(asText(fields.model))) {
    const advice = "An alias such as opus or sonnet follows new releases.";
    yield warning(`"${path}" pins the model "${fields.model}". ${advice}`);
  }
  if (!/^(low|medium|high|xhigh|max|)$/.test(asText(fields.effort))) {
    yield warning(`"${path}" has the unknown effort "${fields.effort}".`);
  }
}

function* findAgentFaults({ root, env }: Subject): Iterable<Finding> {
  const folders = [`${root}/.claude`, claudeHome(env)];
  for (const name of [...Object.keys(ROLES), CRITIC]) {
    const path = folders.map((folder) => `${folder}/agents/${name}.md`).find(statOf);
    if (path) yield* examineAgent(name, path);
    else yield error(`The ${name} agent is missing. ${REINIT}`);
  }
  const all = loadedSettings(root, env);
  for (const settings of all) {
    const pins = Object.keys(asObject(settings.env))
      .filter((name) => /^(CLAUDE_CODE_SUBAGENT_MODEL|ANTHROPIC_DEFAULT_\w+_MODEL)$/.test(name));
    if (/\d-\d|^claude-/.test(asText(settings.model))) pins.unshift("model");
    for (const name of pins) yield warning(`Your settings pin a model with "${name}".`);
  }
  if (!statOf(`${root}/${RULES_FILE}`)) {
    const problem = `${RULES_FILE} is missing, so the orchestrator does not know the loop.`;
    yield warning(`${problem} ${REINIT}`);
  }
  const excluded = all.flatMap((each) => each.claudeMdExcludes ?? []);
  if (!excluded.some((pattern) => asText(pattern).endsWith(RULES_FILE))) {
    const problem = 'is not in "claudeMdExcludes", so subagents take it for their own.';
    yield warning(`${RULES_FILE} ${problem} ${REINIT}`);
  }
}

export function checkAgents(subject: Subject): Finding[] {
  const faults = [...findAgentFaults(subject)];
  return faults.length ? faults : [ok("The agents are in place, and name their models by alias.")];
}

export async function* checkTemplates({ root, manifest }: Subject): AsyncIterable<Finding> {
  for (const [key, hash] of Object.entries(manifest.templates)) {
    const text = readText(absolute(root, key));
    if (text === undefined || await isUnedited(text, hash)) continue;
    const advice = "For the stock one, delete it and run init again.";
    yield warning(`"${key}" is altered, and upgrades leave it alone. ${advice}`);
  }
}
