import { Button, Divider, Field, Input } from "@fluentui/react-components";
import { KeyRegular } from "@fluentui/react-icons";
import { useEffect, useState } from "react";
import { useAction } from "../parts/action";
import { Blank, Form, Problem } from "../parts/layout";
import { officeAccount } from "./access";
import type { OfficeAccount } from "./office";
import { forgetToken, pair, pairedToken } from "./token";

export function SignIn({ onSignedIn }: { onSignedIn: () => void }) {
  const [account, setAccount] = useState<OfficeAccount | null>(null);
  const [pasted, setPasted] = useState("");
  const [prompted, setPrompted] = useState(false);
  const prompt = useAction();
  useEffect(() => void officeAccount().then(setAccount, () => undefined), []);

  async function signInWithOffice() {
    await account?.prompt();
    forgetToken();
    setPrompted(true);
    onSignedIn();
  }

  function connect() {
    pair(pasted);
    setPasted("");
    onSignedIn();
  }

  const refused = pairedToken() !== null && !pasted;
  return (
    <Blank icon={<KeyRegular />} title="Connect to your hub" text={`You do this once for ${location.host}.`}>
      <Form onSubmit={connect}>
        {account && (
          <>
            <Button appearance="primary" disabled={prompt.busy} onClick={() => prompt.run(signInWithOffice)}>
              Sign in with Microsoft
            </Button>
            <Problem>{prompt.error ?? (prompted && !refused && "The hub has not accepted this account.")}</Problem>
            <Divider>or</Divider>
          </>
        )}
        <Field
          label="Access token"
          hint="Paste the token or the address that the hub printed when it started, or the token from your admin."
          validationMessage={refused ? "The hub did not accept the last token." : undefined}
        >
          <Input type="password" autoComplete="off" value={pasted} onChange={(_, { value }) => setPasted(value)} />
        </Field>
        <Button type="submit" appearance={account ? "secondary" : "primary"} disabled={!pasted.trim()}>
          Connect
        </Button>
      </Form>
    </Blank>
  );
}
