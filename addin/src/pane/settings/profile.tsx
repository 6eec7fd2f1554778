import { Button, Field, Input, Textarea } from "@fluentui/react-components";
import { useState } from "react";
import type { Profile } from "../../protocol";
import { caption } from "../format";
import { Confirm } from "../parts/confirm";
import { Columns, Hint, Section } from "../parts/layout";
import { Loaded, useResource } from "../parts/resource";
import { usePane } from "../services";

export function ProfileSettings() {
  const stored = useResource<Profile>("/api/profile");
  const [editing, setEditing] = useState(false);
  const edit = (
    <Button size="small" disabled={!stored.data} onClick={() => setEditing(true)}>
      Edit profile
    </Button>
  );
  return (
    <Section title="About you" hint="Sent with every question, in all your workbooks." action={edit}>
      <Loaded resource={stored}>
        {(profile) => (
          <>
            <p>
              {caption(profile.name, profile.role, profile.currency, profile.units) ||
                (!profile.preferences && "Nothing yet.")}
            </p>
            {profile.preferences && <Hint>{profile.preferences}</Hint>}
            {editing && <ProfileForm stored={profile} onSaved={stored.reload} onClose={() => setEditing(false)} />}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function ProfileForm({ stored, onSaved, onClose }: { stored: Profile; onSaved: () => void; onClose: () => void }) {
  const { hub } = usePane();
  const [profile, setProfile] = useState(stored);
  const bind = (field: keyof Profile) => ({
    value: profile[field] ?? "",
    onChange: (_: unknown, { value }: { value: string }) => setProfile({ ...profile, [field]: value }),
  });
  const line = (field: keyof Profile, label: string, placeholder?: string) => (
    <Field label={label}>
      <Input maxLength={100} placeholder={placeholder} {...bind(field)} />
    </Field>
  );
  const save = () => hub.send("PUT", "/api/profile", profile).then(onSaved);
  return (
    <Confirm title="About you" action="Save" onConfirm={save} onClose={onClose}>
      {line("name", "Name")}
      {line("role", "Role")}
      <Columns>
        {line("currency", "Currency", "e.g. USD")}
        {line("units", "Units", "e.g. millions")}
      </Columns>
      <Field label="Preferences">
        <Textarea rows={3} maxLength={2000} placeholder="e.g. Show negatives in brackets" {...bind("preferences")} />
      </Field>
    </Confirm>
  );
}
