/** The two things that are compared: A, usually the older, and B. */

export const sides = ['a', 'b'] as const;

export type Side = (typeof sides)[number];

export type Both<Value> = { readonly [Key in Side]: Value };

export function opposite(side: Side): Side {
  return side === 'a' ? 'b' : 'a';
}

export function both<Value>(make: (side: Side) => Value): Both<Value> {
  return { a: make('a'), b: make('b') };
}
