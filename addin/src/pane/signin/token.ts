import * as storage from "../../storage";

const KEY = "token";

/** Holds the token for as long as the page lives where storage is forbidden. */
let unstored: string | null = null;

function tokenInAddress(address: string): string | null {
  const encoded = /#(?:.*&)?token=([^&\s]+)/.exec(address)?.[1];
  // A bare plus is part of a token, not a space.
  return encoded ? new URLSearchParams(`token=${encoded.replaceAll("+", "%2B")}`).get("token") : null;
}

/** Takes a token, or the whole address that the hub printed. */
export function pair(pasted: string): void {
  const token = tokenInAddress(pasted) ?? pasted.trim();
  unstored = storage.write(KEY, token) ? null : token;
}

/** The token that this browser is paired with. One in the page's address is kept, and taken out of the address. */
export function pairedToken(): string | null {
  if (tokenInAddress(location.hash)) {
    pair(location.hash);
    // Office.js sets `history.replaceState` to null, but leaves the prototype's.
    History.prototype.replaceState.call(history, null, "", location.pathname + location.search);
  }
  const stored = storage.read(KEY);
  return unstored ?? (typeof stored === "string" ? stored : null);
}

export function forgetToken(): void {
  unstored = null;
  storage.remove(KEY);
}
