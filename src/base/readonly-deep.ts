/** `T` for reading only, at every depth: its fields cannot be set, its collections cannot change, and it has no methods. */
export type ReadonlyDeep<T> = T extends string | number | bigint | boolean | undefined | null
  ? T
  : T extends readonly (infer Item)[]
    ? readonly ReadonlyDeep<Item>[]
    : T extends ReadonlyMap<infer Key, infer Value>
      ? ReadonlyMap<ReadonlyDeep<Key>, ReadonlyDeep<Value>>
      : T extends ReadonlySet<infer Item>
        ? ReadonlySet<ReadonlyDeep<Item>>
        : {
            readonly [Key in keyof T as T[Key] extends (...args: never) => unknown ? never : Key]: ReadonlyDeep<T[Key]>;
          };
