/**
 * The strongly connected components of all that can be reached from `starts`: two nodes get one number if each leads to
 * the other. This is Tarjan's method without recursion, since a path may be thousands of nodes long.
 */
export function componentsOf<Node>(starts: Iterable<Node>, next: (node: Node) => Iterable<Node>): Map<Node, number> {
  const [components, order] = [new Map<Node, number>(), new Map<Node, number>()];
  const open: Node[] = [];
  const path: { node: Node; rest: Iterator<Node>; lowest: number; height: number }[] = [];
  const enter = (node: Node): void => {
    path.push({ node, rest: next(node)[Symbol.iterator](), lowest: order.size, height: open.push(node) - 1 });
    order.set(node, order.size);
  };
  for (const start of starts) {
    if (!order.has(start)) enter(start);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const { done, value } = top.rest.next();
      if (done) {
        path.pop();
        const parent = path.at(-1);
        if (parent) parent.lowest = Math.min(parent.lowest, top.lowest);
        if (top.lowest === order.get(top.node))
          for (const node of open.splice(top.height)) components.set(node, top.lowest);
      } else if (!order.has(value)) enter(value);
      else if (!components.has(value)) top.lowest = Math.min(top.lowest, order.get(value) as number);
    }
  }
  return components;
}
