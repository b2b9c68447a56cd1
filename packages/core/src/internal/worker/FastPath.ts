/**
 * Tracks when a worker's cycle may take the store's fast path. That path sees only each job type's present lane, and a
 * cycle looks only at the job types that have room. So each type is checked for other lanes when it next has room.
 */
import type { CycleRequest, Demand } from "../model/cycle.ts"

const keyOf = ({ scope, version }: Demand): string => `${scope}:${version}`

export class FastPath {
  /** Whether the last cycle found nothing that needs a full one. */
  allowed = true
  readonly #checked = new Set<string>()

  /** Has every job type checked again. */
  recheck(): void {
    this.#checked.clear()
  }

  needsCheck(demands: CycleRequest["demands"]): boolean {
    return demands.some((demand) => !this.#checked.has(keyOf(demand)))
  }

  /** Takes in a cycle's verdict, which holds only for the job types that it asked for. */
  note(demands: CycleRequest["demands"], allowed: boolean): void {
    this.allowed = allowed
    for (const demand of demands) {
      if (allowed) this.#checked.add(keyOf(demand))
      else this.#checked.delete(keyOf(demand))
    }
  }
}
