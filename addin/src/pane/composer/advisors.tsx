import {
  Menu,
  MenuButton,
  MenuDivider,
  MenuItem,
  MenuItemCheckbox,
  MenuList,
  MenuPopover,
  MenuTrigger,
  Tooltip,
} from "@fluentui/react-components";
import { DismissRegular, LightbulbRegular } from "@fluentui/react-icons";
import { useState } from "react";
import type { Advisors, AdvisorSuggestion } from "../../protocol";
import * as storage from "../../storage";
import { isAnswering } from "../chat/transcript";
import { count } from "../format";
import { IconButton } from "../parts/layout";
import { useResource } from "../parts/resource";
import { useChat, useHasModel, usePane } from "../services";
import css from "./composer.module.css";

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

  return (
    <span className={css.chip} data-kind="offer">
      <LightbulbRegular />
      <Tooltip content={data.reason ?? ""} relationship="description">
        <button type="button" onClick={() => void chats.setOptions({ advisors: [...chosen, advisor.id] }).catch(warn)}>
          Add {advisor.name} advisor
        </button>
      </Tooltip>
      <IconButton
        label={`Do not suggest ${advisor.name}`}
        icon={<DismissRegular />}
        onClick={() => decline(advisor.id)}
      />
    </span>
  );
}
