import { Menu, MenuButton, MenuItemRadio, MenuList, MenuPopover, MenuTrigger } from "@fluentui/react-components";
import type { Mode } from "../chat/cache";
import { useChat, usePane } from "../services";

const MODES: Record<Mode, { label: string; meaning: string }> = {
  ask: { label: "Read only", meaning: "Answers, and never writes" },
  approve: { label: "Approve edits", meaning: "Shows each edit, and waits for you" },
  auto: { label: "Auto edit", meaning: "Writes at once, unless it is risky" },
};

export function ModePicker() {
  const { chats } = usePane();
  const { mode } = useChat();
  return (
    <Menu
      positioning="above-start"
      checkedValues={{ mode: [mode] }}
      onCheckedValueChange={(_, { checkedItems }) => chats.setMode(checkedItems[0] as Mode)}
    >
      <MenuTrigger disableButtonEnhancement>
        <MenuButton appearance="subtle" size="small" aria-label={`Mode: ${MODES[mode].label}`}>
          {MODES[mode].label}
        </MenuButton>
      </MenuTrigger>
      <MenuPopover>
        <MenuList>
          {Object.entries(MODES).map(([value, { label, meaning }]) => (
            <MenuItemRadio key={value} name="mode" value={value} subText={meaning}>
              {label}
            </MenuItemRadio>
          ))}
        </MenuList>
      </MenuPopover>
    </Menu>
  );
}
