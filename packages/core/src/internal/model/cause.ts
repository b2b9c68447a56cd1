/** Works out why a job failed, in a form that is the same for all jobs that failed for that reason. */
import type { ErrorInfo, FailureCause } from "../../Model.ts"
import { isEncrypted } from "./encrypted.ts"
import { fingerprint } from "./identity.ts"
import { readFailure, reasonOf, type StoredFailure } from "./failure.ts"

const maxName = 256
/** Only this much of a message is masked, which bounds the patterns' work. */
const maxRead = 1000
const maxKept = 200

/** The order matters: each pattern would take apart what those before it match whole. The lookbehinds keep a long word from being scanned from each of its letters. */
const masks: ReadonlyArray<readonly [pattern: RegExp, mask: string]> = [
  [/\b[a-z][a-z\d+.-]{0,15}:\/\/[^\s"'<>]*/gi, "<address>"],
  [/<?(?<![^\s@"'`<>()[\],;:=])[^\s@"'`<>()[\],;:=]*@[^\s"'`<>()[\],;:]*>?/g, "<address>"],
  // A host name looks like a property's path, so it is known by the error before it or by its ending.
  [
    /(?<=\b(?:ENOTFOUND|EAI_AGAIN) )\S+|(?<![\w.-])(?:[\w-]+\.)+(?:com|net|org|io|internal)\b(?:\.[a-z]{2}\b)?(?::\d+)?/g,
    "<address>"
  ],
  [/\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?/g, "<time>"],
  [/\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?\b/g, "<address>"],
  [/(?<![\w:])\[?(?:[\da-f]{0,4}:){2,8}[\da-f]{1,5}\b(?:\](?::\d+)?)?/gi, "<address>"],
  [/((?:\b(?:id|ID|uuid|UUID)|_id|[a-z]Id)["']?(?:\s*[:=]\s*["']?|\s+["']))[\w-]+/g, "$1<n>"],
  [/\b\d+(?:[.,]\d+)+\w*/g, "<n>"]
]

/** A random id now and then has no digit. It is then known by its prefix and mixed case, or as hexadecimal. */
const idWithoutDigits = /^(?:[a-z]{2,8}_(?=\w*[A-Z])[A-Za-z]{8,}|[a-f]{7,})$/

const beforeStatus =
  /(?:\bHTTP(?:\/<n>|\/\d)?(?: error)?|\bstatus(?:[ _]?code)?|\bresponse code|\bresponded with)["']?[\s:=(]+$/i

/** The status of an HTTP error is kept, since a 401 and a 503 have different cures. */
const isStatus = (word: string, at: number, text: string): boolean =>
  /^[45]\d\d$/.test(word) && beforeStatus.test(text.slice(Math.max(0, at - 24), at))

const maskWord = (word: string, at: number, text: string): string =>
  (/\d/.test(word) || idWithoutDigits.test(word)) && !isStatus(word, at, text) ? "<n>" : word

/** Replaces numbers, ids, times and addresses. An id may happen to be all digits, so ids and numbers share a mask. */
export const maskMessage = (message: string): string =>
  masks
    .reduce((text, [pattern, mask]) => text.replace(pattern, mask), message.slice(0, maxRead))
    .replace(/\w+(?:-+\w+)*/g, maskWord)
    .replace(/\s+/g, " ")
    .replace(/(?:(?<!\w)-)?<n>(?: <n>)*/g, "<n>")
    .trim()
    .slice(0, maxKept)
    .toWellFormed()

/** An `AggregateError` without a message, such as that of a refused connection, says what happened in its first error. */
const innerOf = ({ cause, message, name, others }: ErrorInfo): ErrorInfo | undefined =>
  cause ?? (name === "AggregateError" && message === "" ? others?.[0] : undefined)

/** `Effect.try` and `Effect.tryPromise` wrap whatever was thrown in this. */
const unwrap = (error: ErrorInfo): ErrorInfo =>
  error.name === "UnknownError" && error.cause !== undefined ? unwrap(error.cause) : error

/** A `cause` can be any value, such as a response. One with neither a name nor a message explains nothing. */
const deepest = (error: ErrorInfo): ErrorInfo => {
  let found = error
  for (let inner = innerOf(error); inner !== undefined; inner = innerOf(inner)) {
    if (inner.name !== "Error" || inner.message !== "") found = inner
  }
  return found
}

export const errorName = ({ name }: Pick<ErrorInfo, "name">): string =>
  (name || "Error").slice(0, maxName).toWellFormed()

/** The name of the error that the handler's code threw. */
export const thrownName = (failure: ErrorInfo): string => errorName(unwrap(failure))

export const causeOf = (failure: ErrorInfo): FailureCause => {
  const error = deepest(unwrap(failure))
  return { name: errorName(error), message: maskMessage(reasonOf(error)) }
}

/** The hash that stands for all the rare causes of one error, once there are too many to keep apart. */
export const otherCauses = (thrown: string): number => fingerprint(JSON.stringify({ otherCauses: thrown }))

/** Workflows that could not be undone need another cure than those that failed alike and were undone, so they are a group apart. */
export const compensationFailed: FailureCause = {
  name: "CompensationFailed",
  message: "A compensation ran out of attempts"
}

/** What stays readable of an encrypted failure, so that a store can group it. `cause` is a keyed hash. */
export interface FailureLabel extends Pick<StoredFailure, "reason" | "name"> {
  readonly thrown: string
  readonly cause: string
}

/** A group shows the start of its last message, which keeps the list small. The job has the whole of it. */
const maxLength = 2000

/** Cuts a stored failure down to its name, the start of its reason, and its cause. An encrypted one stays whole. */
export const abridge = (text: string): string => {
  if (isEncrypted(text)) return text
  const failure = readFailure(text)
  const message = reasonOf(failure).slice(0, maxLength).toWellFormed()
  const { name, reason } = failure
  return JSON.stringify({ reason, name, message, cause: causeOf(failure) } satisfies StoredFailure)
}
