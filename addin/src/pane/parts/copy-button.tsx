import { CheckmarkRegular, CopyRegular } from "@fluentui/react-icons";
import { useEffect, useState } from "react";
import { usePane } from "../services";
import { IconButton } from "./layout";

/** Office on the web may deny its frames the clipboard API, and still allows the older way. */
async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const supply = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", supply);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    if (!copied) throw new Error("The pane may not use the clipboard here. Select the text and copy it instead.");
  }
}

export function CopyButton({ label, text }: { label: string; text: () => string }) {
  const { warn } = usePane();
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied ? setTimeout(() => setCopied(false), 2000) : undefined;
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <IconButton
      label={copied ? "Copied" : label}
      icon={copied ? <CheckmarkRegular /> : <CopyRegular />}
      onClick={() => void copy(text()).then(() => setCopied(true), warn)}
    />
  );
}
