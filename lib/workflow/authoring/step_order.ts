// Which steps each step of a new plan or a revision waits for.
import { Refusal } from "../../base/errors.ts";
import { clip, fold } from "../../base/text.ts";
import { findCycle } from "../../plans/notes/after.ts";
import type { Step } from "../../plans/state/plan.ts";
import { requireId, type StepDraft } from "./step_drafts.ts";

/** The ids that each step waits for, by its id. */
type Order = Map<string, string[]>;
type Ordered = Pick<Step, "key" | "after">;

function parseOrder(steps: StepDraft[], specs: string[]): Order {
  const order: Order = new Map();
  for (const spec of specs) {
    const refusal = (cause: string): Refusal =>
      new Refusal(`Cannot set the order "${clip(spec, 200)}": ${cause}`);
    const [name, others, ...extra] = spec.split("=");
    if (others === undefined || extra.length) {
      throw refusal('write it as "STEP=OTHER,OTHER", or "STEP=" for none.');
    }
    const id = requireId(steps, name, refusal);
    const after = others.split(",").filter((other) => !/^\s*-?\s*$/.test(other))
      .map((other) => requireId(steps, other, refusal));
    if (after.includes(id)) throw refusal(`${id} cannot wait for itself.`);
    if (order.has(id)) throw refusal(`${id} has one already. List all that it waits for in one.`);
    order.set(id, after);
  }
  return order;
}

/** The order that a plan had, unless it was only its table's. A dropped step hands on what it waited for. */
function inheritOrder(steps: StepDraft[], earlier: Ordered[]): Order {
  const isInLine = earlier.every(({ after }, at) => !at || after.includes(earlier[at - 1].key));
  if (isInLine) return new Map();
  const ids = new Map(steps.map(({ id }) => [fold(id), id]));
  const waits = new Map(earlier.map(({ key, after }) => [key, after]));
  return new Map(
    earlier.filter(({ key }) => ids.has(key)).map(({ key, after }) => {
      const keys = new Set(after);
      for (const each of keys) {
        if (!ids.has(each)) waits.get(each)?.forEach((other) => keys.add(other));
      }
      return [ids.get(key)!, [...keys].flatMap((each) => ids.get(each) ?? [])];
    }),
  );
}

/** The steps with what each waits for, if `--after` values or the `earlier` steps set an order. */
export function withOrder(
  steps: StepDraft[],
  specs: string[],
  earlier: Ordered[] = [],
): StepDraft[] {
  const set = new Map([...inheritOrder(steps, earlier), ...parseOrder(steps, specs)]);
  if (!set.size) return steps;
  const order: Order = new Map(steps.map(({ id }, at) => [
    id,
    [...new Set(set.get(id) ?? (at ? [steps[at - 1].id] : []))],
  ]));
  const cycle = findCycle(order);
  if (cycle) {
    throw new Refusal(
      `Cannot set the order: ${cycle.join(" waits for ")}. ` +
        "A step that no --after names waits for the one before it, or for what it did before " +
        'a revision. Free one with --after "STEP=".',
    );
  }
  return steps.map((step) => ({ ...step, after: order.get(step.id) }));
}
