// One branch on its way to a pull request, and what is reported of it.
import { slugify } from "../base/slug.ts";
import { writeFile } from "../base/write.ts";
import type { CheckedPush } from "./push.ts";
import type { ReadyBranch } from "./readiness.ts";

export interface Shipment {
  repos: string[];
  branch: string;
  base?: string;
  files: string[];
  /** Set when the plan's notes are pushed too. */
  notes?: boolean;
  commit?: string;
  pushed: boolean;
  /** Why the checks were not confirmed on a clean checkout, if they were not. */
  unconfirmed?: string;
  /** The pull request's address, and whether it is merged already. */
  url?: string;
  merged?: boolean;
  /** The address of the issue that the pull request closes. */
  closes?: string;
  title: string;
  body: string;
  draft: boolean;
  /** What is left for the person to do, and why. */
  rest?: string;
  error?: string;
}

export interface Delivery extends ReadyBranch {
  shipment: Shipment;
}

/** How one kind of host takes a branch. */
export interface Publisher {
  /** Pushes the branch, and opens its pull request or says how to. */
  publish(push: CheckedPush): Promise<void>;
  /** Brings the pull request's description up to date, once every repo has its address. */
  describe?(): Promise<void>;
}

/** Saves the description for the person to use, and gives its path. */
export function saveDescription({ workspace, plan, shipment }: Delivery): string {
  const file = `${workspace.state}/shipping/${plan.id}/${slugify(shipment.repos[0])}.md`;
  writeFile(file, `${shipment.body}\n`);
  return file;
}

/** Tells the person to open the pull request, on a host where vaultgate cannot. */
export function adviseOnOpening(delivery: Delivery): string {
  const { branch, base = "the trunk" } = delivery.shipment;
  const file = saveDescription(delivery);
  return `Open a pull request from ${branch} into ${base}. Its description is in ${file}`;
}
