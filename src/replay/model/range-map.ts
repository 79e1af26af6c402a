export interface Span {
  /** The first address. It may grow while the span is in a map, if it stays below `to`. */
  from: number;
  /** One past the last. */
  to: number;
}

const PAGE_SIZE = 256;

/** Disjoint spans in address order, kept in pages so that a million of them still insert quickly. */
export class RangeMap<T extends Span> {
  /** No page is empty. */
  private readonly pages: T[][] = [];

  /** The span that holds the address. */
  at(address: number): T | undefined {
    const span = this.firstEndingAfter(address);
    return span && span.from <= address ? span : undefined;
  }

  /** The lowest span that overlaps the addresses from `from` up to `to`. */
  firstIn(from: number, to: number): T | undefined {
    const span = this.firstEndingAfter(from);
    return span && span.from < to ? span : undefined;
  }

  /** The highest span that ends at or below the address. */
  below(address: number): T | undefined {
    const pageIndex = this.pageEndingAfter(address);
    const page = this.pages[pageIndex] ?? [];
    return page[indexEndingAfter(page, address) - 1] ?? this.pages[pageIndex - 1]?.at(-1);
  }

  /** The span must overlap none in the map. An empty one, as a double makes of an absurd address, is left out. */
  insert(span: T): void {
    if (span.to <= span.from) return;
    const pageIndex = Math.min(this.pageEndingAfter(span.from), this.pages.length - 1);
    const page = this.pages[pageIndex];
    if (!page) {
      this.pages.push([span]);
      return;
    }
    page.splice(indexEndingAfter(page, span.from), 0, span);
    if (page.length > PAGE_SIZE) this.pages.splice(pageIndex + 1, 0, page.splice(PAGE_SIZE / 2));
  }

  /** Takes a span out, if it is in the map, and puts `successor`, which must overlap no other, in its place. */
  remove(span: T, successor?: T): void {
    const pageIndex = this.pageEndingAfter(span.from);
    const page = this.pages[pageIndex];
    if (!page) return;
    const index = indexEndingAfter(page, span.from);
    if (page[index] !== span) return;
    if (successor) page[index] = successor;
    else if (page.length > 1) page.splice(index, 1);
    else this.pages.splice(pageIndex, 1);
  }

  *[Symbol.iterator](): Iterator<T> {
    for (const page of this.pages) yield* page;
  }

  private firstEndingAfter(address: number): T | undefined {
    const page = this.pages[this.pageEndingAfter(address)];
    return page?.[indexEndingAfter(page, address)];
  }

  private pageEndingAfter(address: number): number {
    let low = 0;
    let high = this.pages.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const page = this.pages[middle] as T[];
      if ((page[page.length - 1] as T).to > address) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

function indexEndingAfter(page: readonly Span[], address: number): number {
  let low = 0;
  let high = page.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((page[middle] as Span).to > address) high = middle;
    else low = middle + 1;
  }
  return low;
}
