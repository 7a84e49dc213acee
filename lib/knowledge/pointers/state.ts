import { explain, Failure, isExpected } from "../../base/errors.ts";

export type FailingState =
  | "malformed"
  | "no-vault-config"
  | "vault-unknown"
  | "vault-unavailable"
  | "note-missing"
  | "outside-vault"
  | "unreadable";

/** Why a pointer does not resolve. */
export class Unresolved extends Failure {
  constructor(readonly state: FailingState, reason: string) {
    super(reason);
  }
}

/** Runs `action`. An expected error from it puts the pointer in `state`. */
export function unresolvedOnError<T>(state: FailingState, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof Unresolved || !isExpected(error)) throw error;
    throw new Unresolved(state, explain(error));
  }
}
