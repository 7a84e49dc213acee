// Merge requests on GitLab, which a push opens through git's push options.
import { Failure } from "../base/errors.ts";
import { clip } from "../base/text.ts";
import { gitAsPerson } from "../git/commit.ts";
import { gitSetting } from "../git/run.ts";
import { adviseOnOpening, type Delivery, type Publisher, type Shipment } from "./delivery.ts";
import type { Forge } from "./forge.ts";
import type { CheckedPush } from "./push.ts";
import { explainWaitInFork } from "./stacks.ts";

/** Git sends an option in one packet of 64 KiB, and a character takes up to three bytes. */
const LENGTH = 20_000;
/** GitLab answers a push with the address of the branch's open merge request. */
const ADDRESS = /https?:\/\/\S+\/merge_requests\/\d+/;

/** Where a branch's merge request and its last commit are recorded. GitLab cannot be asked without a token. */
function requestSetting(branch: string): string {
  return `branch.${branch}.vaultgate-request`;
}

function optionsToOpen(forge: Forge, shipment: Shipment, isNewBranch: boolean): string[] {
  const { base, title, body, draft } = shipment;
  // An option is one line. GitLab turns each \n into a line break, so the text's own are split up.
  const description = clip(body, LENGTH).replaceAll("\\n", "\\\u2060n").replaceAll("\n", "\\n");
  // A branch that was pushed before may have a merge request, whose text these would replace.
  const text = isNewBranch ? [`title=${title}`, `description=${description}`] : [];
  return [
    "create",
    ...base ? [`target=${base}`] : [],
    ...forge.fork ? [`target_project=${forge.path}`] : [],
    ...text,
    ...draft ? ["draft"] : [],
  ].map((option) => `merge_request.${option}`);
}

export function prepareGitLab(delivery: Delivery, forge: Forge): Publisher {
  const { workTree, remote, branch, options, shipment } = delivery;

  async function publish({ remoteTip, send }: CheckedPush): Promise<void> {
    const [known, sent] = (await gitSetting(requestSetting(branch), options))?.split(" ") ?? [];
    shipment.url = known;
    if (known && !remoteTip) {
      const ended =
        `Nothing was pushed: ${remote} no longer has ${branch}, so ${known} is merged or closed.`;
      const advice = "Cherry-pick the newer commits onto a new branch, and ship again.";
      if (sent !== shipment.commit) throw new Failure(`${ended} ${advice}`);
      shipment.rest = ended;
      return;
    }
    const wait = explainWaitInFork(delivery);
    const answer = await send(known || wait ? [] : optionsToOpen(forge, shipment, !remoteTip));
    shipment.pushed = true;
    const url = ADDRESS.exec(answer)?.[0];
    if (url) {
      shipment.url = url;
      const record = ["config", requestSetting(branch), `${url} ${shipment.commit}`];
      await gitAsPerson("record the request", record, workTree);
    } else if (!known) {
      shipment.rest = wait ?? `The remote named no merge request. ${adviseOnOpening(delivery)}`;
    } else if (remoteTip !== shipment.commit) {
      throw new Failure(`${known} is no longer open, so the new commits are in no merge request.`);
    }
  }

  return { publish };
}
