import { vi } from "vitest";

/** Stands in for local storage, and refuses what would take it over `quota` characters, as browsers do. */
export function installStorage(quota = Infinity): Map<string, string> {
  const items = new Map<string, string>();
  vi.stubGlobal("localStorage", {
    get length() {
      return items.size;
    },
    key: (at: number) => [...items.keys()][at] ?? null,
    getItem: (key: string) => items.get(key) ?? null,
    removeItem: (key: string) => items.delete(key),
    setItem(key: string, value: string) {
      const others = [...items].filter(([other]) => other !== key).flat();
      if ([...others, key, value].join("").length > quota) throw new DOMException("Full", "QuotaExceededError");
      items.set(key, value);
    },
  });
  return items;
}
