import type * as z from "zod/mini";
import type { Schema } from "./schema_parts.ts";

/**
 * Each leaf of `T` as a string type, such as `.fail?[].message?: string`. The compiler stops comparing nested types
 * after three levels, but compares these strings in full. Excludes null, `$schema` and the recursive `steps`.
 */
type Leaves<T> = unknown extends T ? ": any"
  : T extends null | undefined ? never
  : T extends boolean ? ": boolean"
  : T extends number ? ": number"
  : T extends string ? `: ${string extends T ? "string" : T}`
  : T extends readonly (infer Item)[] ? `[]${Leaves<Item>}`
  : string extends keyof T ? `.*${Leaves<T[keyof T]>}`
  : `${T extends { type: infer Type extends string } ? `(${Type})` : ""}${Fields<T>}`;

type Fields<T, K = Exclude<keyof T, "$schema">> = K extends keyof T & string
  ? `.${K}${Partial<Pick<T, K>> extends Pick<T, K> ? "?" : ""}${K extends "steps" ? "" : Leaves<T[K]>}`
  : never;

type Differences<A, B> = Exclude<Leaves<A>, Leaves<B>> | Exclude<Leaves<B>, Leaves<A>>;

type RequireSame<A, B> = [Differences<A, B>] extends [never] ? unknown : { differs: Differences<A, B> };

/** Binds a type to its schema: `bindSchema<Turn>()(schema)` compiles only if both have the same leaves. */
export function bindSchema<T>(): <S extends Schema>(schema: S & RequireSame<z.output<S>, T>) => Schema<T> {
  return (schema) => schema as Schema as Schema<T>;
}
