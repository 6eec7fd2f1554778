import { DeleteRegular } from "@fluentui/react-icons";
import { type ReactNode, useState } from "react";
import { usePane } from "../services";
import { Confirm } from "./confirm";
import { IconButton } from "./layout";

interface DeleteButtonProps {
  name: string;
  /** The route that takes the `DELETE`. */
  path: string;
  onDeleted: () => void;
  /** What goes with it. */
  children: ReactNode;
}

export function DeleteButton({ name, path, onDeleted, children }: DeleteButtonProps) {
  const { hub } = usePane();
  const [asking, setAsking] = useState(false);
  const remove = () => hub.send("DELETE", path).then(onDeleted);
  return (
    <>
      <IconButton label={`Delete ${name}`} icon={<DeleteRegular />} onClick={() => setAsking(true)} />
      {asking && (
        <Confirm title={`Delete “${name}”?`} action="Delete" onConfirm={remove} onClose={() => setAsking(false)}>
          {children}
        </Confirm>
      )}
    </>
  );
}
