import { findOfficeAccount, type OfficeAccount } from "./office";
import { pairedToken } from "./token";

let account: Promise<OfficeAccount | null> | undefined;

/** Fails while the hub cannot be asked. The next call then asks again. */
export function officeAccount(): Promise<OfficeAccount | null> {
  account ??= findOfficeAccount().catch((error: unknown) => {
    account = undefined;
    throw error;
  });
  return account;
}

/** A token is only ever pasted where Office's sign-in is missing or was refused, so it comes first. */
export async function accessToken(): Promise<string | null> {
  return pairedToken() ?? (await (await officeAccount())?.silentToken()) ?? null;
}
