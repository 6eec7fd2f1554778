const LIST_ITEM = /(?:'[^']*'|[^,])+/g;

/** The ranges of a selection such as `Inputs!B4,D2:D9`, each with its sheet. */
export function rangesOf(selection: string): string[] {
  const [first = "", ...others] = selection.match(LIST_ITEM) ?? [];
  const sheet = first.slice(0, first.lastIndexOf("!") + 1);
  return [first, ...others.map((range) => (range.includes("!") ? range : sheet + range))];
}

export function firstRange(selection: string): string {
  return rangesOf(selection)[0]!;
}
