import {
  Button,
  Dialog,
  DialogActions,
  DialogBody,
  DialogContent,
  DialogSurface,
  DialogTitle,
} from "@fluentui/react-components";
import { type ReactNode, useEffect, useState } from "react";
import { colorScheme, useHostTheme } from "../theme";
import { useAction } from "./action";
import { Form, Problem } from "./layout";
import css from "./parts.module.css";

interface ConfirmProps {
  title: string;
  /** The label of the button that goes ahead. Without it, the dialog only informs. */
  action?: string;
  disabled?: boolean;
  /** The dialog closes when this succeeds, and shows why if it fails. */
  onConfirm?: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A dialog that is open for as long as it is rendered. Its children are a question, or the fields of a form. */
export function Confirm({ title, action, disabled, onConfirm, onClose, children }: ConfirmProps) {
  const { run, busy, error } = useAction();
  const theme = useHostTheme();
  const [opener] = useState(() => document.activeElement);
  useEffect(() => () => void (opener instanceof HTMLElement && opener.focus()), [opener]);
  return (
    <Dialog open onOpenChange={onClose}>
      <DialogSurface className={css.dialog} style={{ colorScheme: colorScheme(theme) }}>
        <Form onSubmit={() => onConfirm && !busy && run(() => onConfirm().then(onClose))}>
          <DialogBody>
            <DialogTitle>{title}</DialogTitle>
            <DialogContent className={css.form}>
              {children}
              <Problem>{error}</Problem>
            </DialogContent>
            <DialogActions className={css.dialogActions}>
              {action && (
                <Button type="submit" appearance="primary" disabled={disabled} disabledFocusable={busy}>
                  {action}
                </Button>
              )}
              <Button onClick={onClose}>{action ? "Cancel" : "Close"}</Button>
            </DialogActions>
          </DialogBody>
        </Form>
      </DialogSurface>
    </Dialog>
  );
}
