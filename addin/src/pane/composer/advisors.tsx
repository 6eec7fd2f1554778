import {
  Button,
  Menu,
  MenuButton,
  MenuDivider,
  MenuItem,
  MenuItemCheckbox,
  MenuList,
  MenuPopover,
  MenuTrigger,
} from "@fluentui/react-components";
import { useState } from "react";
import type { Advisors, AdvisorSuggestion } from "../../protocol";
import { isAnswering } from "../chat/transcript";
import { count } from "../format";
import { Notice } from "../parts/layout";
import { useResource } from "../parts/resource";
import { useChat, useHasModel, usePane } from "../services";
import * as storage from "../../storage";

export function AdvisorMenu() {
  const { chats, show, warn } = usePane();
  const { advisors: chosen = [] } = useChat().options;
  const hasModel = useHasModel();
  const advisors = useResource<Advisors>(hasModel ? "/api/advisors" : null).data?.advisors;
  if (!advisors) return null;

  const on = advisors.filter(({ id }) => chosen.includes(id));
  return (
    <Menu
      positioning="above-start"
      checkedValues={{ advisors: on.map(({ id }) => id) }}
      onCheckedValueChange={(_, { checkedItems }) => void chats.setOptions({ advisors: checkedItems }).catch(warn)}
    >
      <MenuTrigger disableButtonEnhancement>
        <MenuButton appearance="subtle" size="small">
          {on.length ? count(on.length, "advisor") : "Advisors"}
        </MenuButton>
      </MenuTrigger>
      <MenuPopover>
        <MenuList hasCheckmarks>
          {advisors.map(({ id, name }) => (
            <MenuItemCheckbox key={id} name="advisors" value={id}>
              {name}
            </MenuItemCheckbox>
          ))}
          <MenuDivider />
          <MenuItem onClick={() => show("settings")}>Write your own…</MenuItem>
        </MenuList>
      </MenuPopover>
    </Menu>
  );
}

/** Offers an advisor once a chat is under way. One that was declined is not offered again for this workbook. */
export function AdvisorOffer() {
  const { chats, workbookPath, warn } = usePane();
  const { session, messages, options } = useChat();
  const key = `declined.${workbookPath}`;
  const [declined, setDeclined] = useState(() => [storage.read(key)].flat());
  const answered = useHasModel() && messages.length > 0 && !isAnswering(messages);
  const path = answered ? `${workbookPath}/advisor?session=${session}` : null;
  const { data, loading } = useResource<AdvisorSuggestion>(path, messages.at(-1)?.id);

  const { advisors: chosen = [] } = options;
  const advisor = data?.advisor;
  if (loading || !advisor || chosen.includes(advisor.id) || declined.includes(advisor.id)) return null;

  function decline(id: string) {
    storage.write(key, [...declined, id]);
    setDeclined([...declined, id]);
  }

  const actions = (
    <>
      <Button size="small" onClick={() => void chats.setOptions({ advisors: [...chosen, advisor.id] }).catch(warn)}>
        Switch on
      </Button>
      <Button size="small" appearance="subtle" onClick={() => decline(advisor.id)}>
        No thanks
      </Button>
    </>
  );
  return (
    <Notice title={`Add the ${advisor.name} advisor?`} action={actions}>
      {data.reason}
    </Notice>
  );
}
