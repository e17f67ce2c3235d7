// Lays a tree out as lines of descent, so that a long search needs only a few levels of indentation.

interface Node {
  iteration: number;
  parent: number | null;
}

/** Each candidate is the parent of the next. Its other children start the lines in `branches`. */
export type Line = { iteration: number; branches: Line[] }[];

/** A line goes on through the child that leads to `main`, or else the one with most descendants, or else the latest. */
export function linesOf(nodes: Node[], main: number | undefined): Line {
  const children = Map.groupBy(nodes, ({ parent }) => parent);
  const weights = nodes.map(({ iteration }) => (iteration === main ? nodes.length : 1));
  for (const { iteration, parent } of nodes.toReversed()) if (parent !== null) weights[parent]! += weights[iteration]!;

  const lineFrom = ({ iteration }: Node): Line => {
    const own = children.get(iteration) ?? [];
    const next = own.toSorted((one, other) => weights[one.iteration]! - weights[other.iteration]!).at(-1);
    return [
      { iteration, branches: own.filter((child) => child !== next).map(lineFrom) },
      ...(next ? lineFrom(next) : []),
    ];
  };
  return nodes[0] ? lineFrom(nodes[0]) : [];
}
