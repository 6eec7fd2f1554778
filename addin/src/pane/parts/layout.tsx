import { Button, type ButtonProps, Tooltip } from "@fluentui/react-components";
import {
  ArrowLeftRegular,
  ChevronRightRegular,
  ErrorCircleRegular,
  InfoRegular,
  WarningRegular,
} from "@fluentui/react-icons";
import {
  type MouseEventHandler,
  type ReactElement,
  type ReactNode,
  type Ref,
  useEffect,
  useId,
  useRef,
  useState,
} from "react";
import css from "./parts.module.css";

interface Parent {
  children?: ReactNode;
}

/** The scrolling body of a view. */
export function Page({ children }: Parent) {
  return <div className={css.page}>{children}</div>;
}

/** The head of a view that was opened from another. It takes the focus, since what opened it is gone. */
export function BackBar({ title, onBack, children }: Parent & { title: string; onBack: () => void }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  return (
    <div className={css.backBar}>
      <IconButton label="Back" icon={<ArrowLeftRegular />} onClick={onBack} />
      <h2 ref={heading} tabIndex={-1}>
        {title}
      </h2>
      {children}
    </div>
  );
}

export function Section({
  title,
  hint,
  action,
  children,
}: Parent & { title: string; hint?: string; action?: ReactNode }) {
  const id = useId();
  return (
    <section className={css.section} aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {action}
      </header>
      {hint && <Hint>{hint}</Hint>}
      {children}
    </section>
  );
}

export function Hint({ children }: Parent) {
  return <p className={css.hint}>{children}</p>;
}

/** Controls side by side. They wrap when the pane is narrow. */
export function Row({ children }: Parent) {
  return <div className={css.row}>{children}</div>;
}

/** Two fields side by side. */
export function Columns({ children }: Parent) {
  return <div className={css.columns}>{children}</div>;
}

/** Checkboxes, lined up with the text around them. */
export function Checks({ children }: Parent) {
  return <div className={css.checks}>{children}</div>;
}

export function Form({ onSubmit, children }: Parent & { onSubmit: () => void }) {
  return (
    <form
      className={css.form}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}

export function List({ label, children }: Parent & { label?: string }) {
  return (
    <ul className={css.list} aria-label={label}>
      {children}
    </ul>
  );
}

export function Item({ icon, actions, children }: Parent & { icon?: ReactNode; actions?: ReactNode }) {
  return (
    <li className={css.item}>
      {icon && <span className={css.itemIcon}>{icon}</span>}
      <div className={css.itemBody}>{children}</div>
      {actions && <div className={css.itemActions}>{actions}</div>}
    </li>
  );
}

/** Fills a view that has nothing else to show. */
export function Blank({ icon, title, text, children }: Parent & { icon: ReactNode; title: string; text: ReactNode }) {
  return (
    <div className={css.blank}>
      <span className={css.blankIcon}>{icon}</span>
      <h2>{title}</h2>
      <p>{text}</p>
      {children}
    </div>
  );
}

const TONE_ICONS = { info: <InfoRegular />, warning: <WarningRegular />, error: <ErrorCircleRegular /> };

export interface NoticeProps extends Parent {
  tone?: keyof typeof TONE_ICONS;
  title?: string;
  action?: ReactNode;
}

export function Notice({ tone = "info", title, action, children }: NoticeProps) {
  return (
    <div className={css.notice} data-tone={tone} role={tone === "error" ? "alert" : undefined}>
      {TONE_ICONS[tone]}
      <div>
        <p>
          {title && <strong>{title} </strong>}
          {children}
        </p>
        {action && <Row>{action}</Row>}
      </div>
    </div>
  );
}

/** Shows nothing while there is no failure to tell. */
export function Problem({ action, children }: Parent & { action?: ReactNode }) {
  return children ? (
    <Notice tone="error" action={action}>
      {children}
    </Notice>
  ) : null;
}

type IconButtonProps = Pick<ButtonProps, "appearance" | "disabled" | "size"> & {
  label: string;
  icon: ReactElement;
  onClick?: MouseEventHandler;
  "aria-pressed"?: boolean;
  ref?: Ref<HTMLButtonElement>;
};

export function IconButton({ label, ...button }: IconButtonProps) {
  return (
    <Tooltip content={label} relationship="label">
      <Button appearance="subtle" size="small" {...button} />
    </Tooltip>
  );
}

/** Its content is rendered only while it is open. */
export function Fold({ summary, open = false, children }: Parent & { summary: ReactNode; open?: boolean }) {
  const [isOpen, setOpen] = useState(open);
  return (
    <div className={css.fold}>
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <ChevronRightRegular />
        <span>{summary}</span>
      </button>
      {isOpen && <div>{children}</div>}
    </div>
  );
}

/** For screen readers alone. */
export function Spoken({ children }: Parent) {
  return <span className={css.spoken}>{children}</span>;
}
