import type { IPublicClientApplication } from "@azure/msal-browser";
import type { SignIn } from "../../protocol";

/** Access tokens for the account that is signed in to Office, by nested app authentication. */
export interface OfficeAccount {
  /** Null when Office wants to ask the user first. */
  silentToken(): Promise<string | null>;
  prompt(): Promise<void>;
}

/** Null when this Office or this hub signs in by token alone. Only otherwise is Microsoft's library loaded. */
export async function findOfficeAccount(): Promise<OfficeAccount | null> {
  if (typeof Office === "undefined" || !Office.context?.requirements?.isSetSupported("NestedAppAuth", "1.1")) {
    return null;
  }
  const response = await fetch("/signin.json");
  if (!response.ok) throw new Error(`The hub answered ${response.status}.`);
  const { issuer, client_id: clientId, scope } = (await response.json()) as SignIn;
  if (!issuer || !clientId || !scope) return null;

  const { createNestablePublicClientApplication } = await import("./msal");
  const authority = issuer.replace(/\/v2\.0\/?$/, "");
  const app = await createNestablePublicClientApplication({ auth: { clientId, authority } });
  return accountOf(app, { scopes: [scope], loginHint: await loginHint() });
}

function accountOf(app: IPublicClientApplication, request: { scopes: string[]; loginHint?: string }): OfficeAccount {
  return {
    silentToken: () =>
      app.acquireTokenSilent(request).then(
        (result) => result.accessToken,
        () => null,
      ),
    prompt: async () => app.setActiveAccount((await app.acquireTokenPopup(request)).account),
  };
}

/** Office on the web cannot choose the account without it. Other hosts may not offer it. */
async function loginHint(): Promise<string | undefined> {
  try {
    return (await Office.auth.getAuthContext()).loginHint;
  } catch {
    return undefined;
  }
}
