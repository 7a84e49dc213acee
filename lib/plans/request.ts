// The person's own words in a master plan.
import { fold } from "../base/text.ts";
import { textOf } from "../markdown/sections.ts";
import type { Plan } from "./plan.ts";

export const REQUEST = "Request";

export function requestOf({ master }: Pick<Plan, "master">): string {
  return textOf(master.parts.find(({ heading }) => fold(heading) === fold(REQUEST))?.lines ?? [])
    .trim();
}
