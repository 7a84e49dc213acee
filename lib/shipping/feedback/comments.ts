// Which comments on a pull request are findings. Only writers and listed bots give any, and an
// answer names the comment that it is for, so GitHub itself records what has been answered.
import { clip, fold } from "../../base/text.ts";
import type { Finding } from "../../ledger/events.ts";
import { withoutHiddenText } from "../../markdown/sections.ts";
import type { Comment, PullRequestView, Thread } from "./api.ts";

const THREAD_LENGTH = 4000;
const ANSWER = /^<!-- vaultgate answers (\S+) -->/;

/** A finding as it was read from the pull request. */
export interface OpenFinding extends Finding {
  /** Its evidence. A log is fetched only when this is called. */
  describe(): string | Promise<string>;
  /** Where its answer goes, if it gets one. */
  answerTo?: { id: string; isThread: boolean };
}

export type Standing = "writer" | "bot" | "stranger" | "unknown";

export function markAnswer({ id }: Finding, text: string): string {
  return `<!-- vaultgate answers ${id} -->\n${text}`;
}

/** Whether `fix.trust` lists the login. GitHub gives a bot's name with and without `[bot]`. */
export function isListed(trust: string[], login: string): boolean {
  const bare = (name: string): string => fold(name).replace(/\[bot\]$/, "");
  return trust.some((name) => bare(name) === bare(login));
}

function shownText({ body }: Comment): string {
  return withoutHiddenText(body).trim();
}

/** The findings that have no answer yet, and the comments that no agent may see. */
export function sortComments(
  view: Pick<PullRequestView, "id" | "rejections" | "comments">,
  threads: Thread[],
  standingOf: (login: string) => Standing,
): { findings: OpenFinding[]; strangers: Comment[] } {
  const inThreads = threads.flatMap(({ comments }) => comments);
  const all = [...inThreads, ...view.rejections, ...view.comments];
  const isTrusted = ({ author, isOwn }: Comment): boolean =>
    isOwn || ["writer", "bot"].includes(standingOf(author));
  const isAnswer = (comment: Comment): boolean => ANSWER.test(comment.body) && isTrusted(comment);
  const answered = new Set(all.filter(isAnswer).map(({ body }) => ANSWER.exec(body)![1]));
  const conversations = [
    ...view.rejections.filter(shownText).map((review) => ({
      title: `A review by ${review.author} requests changes`,
      comments: [review],
      answerTo: { id: view.id, isThread: false },
    })),
    ...threads.map(({ id, place, comments }) => ({
      title: `A thread on ${place}`,
      comments,
      answerTo: { id, isThread: true },
    })),
  ];
  const findings = conversations.flatMap(({ title, comments, answerTo }): OpenFinding[] => {
    const kept = comments.filter(isTrusted);
    const last = kept.findLast((comment) => !isAnswer(comment));
    if (!last || answered.has(last.id)) return [];
    // The first comment says what the thread is about, and the last ones what is wanted now.
    const shown = kept.length > 4 ? [kept[0], ...kept.slice(-3)] : kept;
    const length = Math.floor(THREAD_LENGTH / shown.length);
    const quoteComment = (each: Comment): string =>
      `${isAnswer(each) ? "The earlier answer" : each.author}: ${clip(shownText(each), length)}`;
    const source = standingOf(last.author) === "bot" ? last.author : undefined;
    const describe = (): string => shown.map(quoteComment).join("\n");
    return [{ id: last.id, title, source, answerTo, describe }];
  });
  return { findings, strangers: all.filter((each) => !isTrusted(each)) };
}
