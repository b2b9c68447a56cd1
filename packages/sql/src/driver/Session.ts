/** Runs statements on one connection, and builds the statements that read or write many rows at once. */
import * as Effect from "effect/Effect"
import type { Constructor, Fragment, Statement } from "effect/sql/Statement"
import type { Op } from "#core/internal/store/Store"
import type { Connection } from "#core/types/Driver"
import type { Link, Syntax } from "./Dialect.ts"
import { type Column, raw, type Shape } from "./shapes.ts"
import type { Tables } from "./tables.ts"
import { fromStored, rowsParameter, StoredJson, toStored } from "./text.ts"

/** The SQL constructor, table names and dialect that a statement is written with. */
export interface Language {
  readonly sql: Constructor
  readonly t: Tables
  readonly syntax: Syntax
  readonly driver: Link
}

const maxRows = 2000
const maxCharacters = 8_000_000

/** Splits rows into chunks that are small enough for one statement. */
export const chunks = <Row>(rows: ReadonlyArray<Row>, size: (row: Row) => number): Array<ReadonlyArray<Row>> => {
  const runs: Array<ReadonlyArray<Row>> = []
  let start = 0
  let characters = 0
  rows.forEach((row, index) => {
    characters += size(row)
    if (index + 1 - start < maxRows && characters < maxCharacters && index + 1 < rows.length) return
    runs.push(rows.slice(start, index + 1))
    start = index + 1
    characters = 0
  })
  return runs
}

type LargeColumns = Partial<Record<"payload" | "envelope" | "result" | "failure" | "value" | "draft", string | null>>

const sizeOf = ({ draft, envelope, failure, payload, result, value }: LargeColumns): number =>
  (payload?.length ?? 0) +
  (envelope?.length ?? 0) +
  (result?.length ?? 0) +
  (failure?.length ?? 0) +
  (value?.length ?? 0) +
  (draft?.length ?? 0)

/**
 * Returns the fields in which any row differs from the first. It goes row by row, since reading an object's fields in
 * their own order is fastest.
 */
const varyingFields = <Row>(rows: ReadonlyArray<Row>): ReadonlySet<string> => {
  const first = rows[0] as Record<string, unknown>
  const names = Object.keys(first)
  const values = Object.values(first)
  const varying = new Set<string>()
  for (let index = 1; index < rows.length; index++) {
    const row = rows[index] as Record<string, unknown>
    let place = 0
    for (const field in row) {
      if (row[field] !== (field === names[place] ? values[place] : first[field])) varying.add(field)
      place++
    }
  }
  return varying
}

/**
 * Statements go straight to the connection, which saves a span for each and bypasses the name transforms of an app's
 * client.
 */
export class Session implements Language {
  readonly sql: Constructor
  readonly t: Tables
  readonly syntax: Syntax
  readonly driver: Link
  /** Whether this is inside a transaction of the app's. */
  readonly joined: boolean
  readonly connection: Connection
  readonly #keepsPlans: boolean

  /**
   * Statements are prepared only in millrace's own transactions, whose planner settings give plans that suit a table of
   * any size.
   */
  constructor(language: Language, connection: Connection, within: "joined" | "own" | "none") {
    this.sql = language.sql
    this.t = language.t
    this.syntax = language.syntax
    this.driver = language.driver
    this.joined = within === "joined"
    this.#keepsPlans = within === "own" || language.driver.dialect === "sqlite"
    this.connection = connection
  }

  /**
   * Gives rows as tuples. `commits` marks a statement that makes a write permanent. Such a statement is prepared, unless
   * `replans` says that its best plan depends on the size of a table.
   */
  query<Row extends ReadonlyArray<unknown> = []>(
    statement: Statement<unknown> | string,
    commits = false,
    replans = false
  ): Op<Array<Row>> {
    const [compiled, parameters] = typeof statement === "string" ? [statement, []] : statement.compile(true)
    const text = this.driver.phrase(compiled)
    const bound = parameters.map((value) => {
      if (typeof value === "string") return toStored(value)
      if (typeof value === "number") return this.driver.bindNumber(value)
      return value instanceof StoredJson ? value.text : value
    })
    const exchange = Effect.suspend(() =>
      this.#keepsPlans || (commits && !replans)
        ? this.connection.executeValues(text, bound)
        : this.connection.executeValuesUnprepared(text, bound)
    )
    return Effect.matchEffect(exchange, {
      onFailure: (error) => Effect.fail(this.driver.classify(error, commits && !this.joined)),
      onSuccess: (rows) => {
        for (const row of rows as Array<Array<unknown>>) {
          for (let i = 0; i < row.length; i++) {
            const value = row[i]
            if (typeof value === "string") row[i] = fromStored(value)
            else if (typeof value === "bigint") row[i] = Number(value)
          }
        }
        return Effect.succeed(rows as Array<Row>)
      }
    })
  }

  /** Runs a statement for its effect. */
  run(statement: Statement<unknown> | string): Op<void> {
    return Effect.asVoid(this.query(statement))
  }

  /** Gives the first column of each row. */
  column<Value = number>(statement: Statement<unknown>): Op<Array<Value>> {
    return Effect.map(this.query<[Value]>(statement), (rows) => rows.map((row) => row[0]))
  }

  /** Runs a statement that selects or returns `shape.list`. */
  select<Row>(shape: Shape<Row>, statement: Statement<unknown>): Op<Array<Row>> {
    return Effect.map(this.query(statement), (rows) => rows.map(shape.decode))
  }

  /**
   * Turns one or more rows into a subquery. A value that all rows share is bound once, and the rest go as one JSON
   * array.
   */
  source<Row>(
    columns: ReadonlyArray<Column<Row>>,
    rows: ReadonlyArray<Row>,
    differing = varyingFields(rows)
  ): Fragment {
    const { sql, syntax } = this
    const first = rows[0]!
    const varying = columns.filter(({ field }) => differing.has(field))
    const list = columns.map((column) => {
      const index = varying.indexOf(column)
      return index >= 0
        ? raw(`${syntax.field(index, column.type)} AS ${column.name}`)
        : sql`CAST(${first[column.field]} AS ${raw(`${column.type}) AS ${column.name}`)}`
    })
    if (varying.length === 0 && rows.length === 1) return sql`(SELECT ${sql.csv(list)})`
    const elements = rowsParameter(rows.map((row) => varying.map(({ field }) => row[field])))
    return sql`(SELECT ${sql.csv(list)} FROM ${syntax.elements(elements)})`
  }

  /** Goes after a column, and tests it against a list of numbers or of strings. */
  oneOf(values: ReadonlyArray<number> | ReadonlyArray<string>): Fragment {
    const { sql, syntax } = this
    if (values.length === 1) return sql`= ${values[0]}`
    if (values.length === 0) return raw("IN (NULL)")
    const field = raw(syntax.field(0, typeof values[0] === "number" ? "BIGINT" : "TEXT"))
    return syntax.among(sql`SELECT ${field} FROM ${syntax.elements(rowsParameter(values.map((value) => [value])))}`)
  }

  /**
   * Builds an `INSERT` of one or more rows. Without a conflict clause, it leaves out columns that are null in every
   * row.
   */
  insertion<Row>(
    table: Fragment,
    shape: Shape<Row>,
    rows: ReadonlyArray<Row>,
    onConflict?: Fragment
  ): Statement<unknown> {
    const differing = varyingFields(rows)
    const columns = onConflict
      ? shape.columns
      : shape.columns.filter(({ field }) => differing.has(field) || rows[0]![field] !== null)
    const names = raw(columns.map((column) => column.name).join(", "))
    // SQLite needs the WHERE to tell ON CONFLICT from a join's ON.
    return this.sql`INSERT INTO ${table} (${names}) SELECT ${names} FROM ${this.source(columns, rows, differing)} AS d WHERE true ${onConflict ?? raw("")}`
  }

  insert<Row extends object>(
    table: Fragment,
    shape: Shape<Row>,
    rows: ReadonlyArray<Row>,
    onConflict?: Fragment
  ): Op<void> {
    return Effect.forEach(chunks(rows, sizeOf), (run) => this.query(this.insertion(table, shape, run, onConflict)), {
      discard: true
    })
  }

  /** Sets `columns` on the rows that `key` names. */
  update<Row extends object>(
    table: Fragment,
    key: Column<Row>,
    columns: ReadonlyArray<Column<Row>>,
    rows: ReadonlyArray<Row>
  ): Op<void> {
    const assignments = raw(columns.map(({ name }) => `${name} = d.${name}`).join(", "))
    const match = raw(`r.${key.name} = d.${key.name}`)
    return Effect.forEach(
      chunks(rows, sizeOf),
      (run) =>
        this.query(
          this.sql`UPDATE ${table} AS r SET ${assignments} FROM ${this.source([key, ...columns], run)} AS d WHERE ${match}`
        ),
      { discard: true }
    )
  }
}

/** Builds the clause that makes an insert overwrite the row with the same `key` columns. */
export const overwriting = <Row>(shape: Shape<Row>, ...key: ReadonlyArray<string>): Fragment => {
  const rest = shape.columns.filter(({ name }) => !key.includes(name))
  return raw(
    `ON CONFLICT (${key.join(", ")}) DO UPDATE SET ${rest.map(({ name }) => `${name} = excluded.${name}`).join(", ")}`
  )
}
