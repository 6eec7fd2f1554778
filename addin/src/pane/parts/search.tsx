import { Button, Input } from "@fluentui/react-components";
import { SearchRegular } from "@fluentui/react-icons";
import { useState } from "react";
import { Row } from "./layout";
import { useSettled } from "./resource";

const PAGE = 50;

export function Search({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <Input
      type="search"
      aria-label={label}
      placeholder={label}
      contentBefore={<SearchRegular />}
      maxLength={200}
      value={value}
      onChange={(_, data) => onChange(data.value)}
    />
  );
}

/** The query of a route that takes `search`, `offset` and `limit`. A new search begins at the first page. */
export function usePagedSearch() {
  const [typed, setTyped] = useState("");
  const search = useSettled(typed.trim());
  const [place, setPlace] = useState({ search, offset: 0 });
  const offset = place.search === search ? place.offset : 0;
  return {
    typed,
    setTyped,
    /** An empty page does not mean that there is nothing at all. */
    narrowed: Boolean(typed || search || offset),
    query: new URLSearchParams({ search, offset: String(offset), limit: String(PAGE) }).toString(),
    next: () => setPlace({ search, offset: offset + PAGE }),
    back: offset ? () => setPlace({ search, offset: offset - PAGE }) : undefined,
  };
}

export function Pager({ search, more }: { search: ReturnType<typeof usePagedSearch>; more: boolean }) {
  if (!more && !search.back) return null;
  return (
    <Row>
      {search.back && <Button onClick={search.back}>Newer</Button>}
      {more && <Button onClick={search.next}>Older</Button>}
    </Row>
  );
}
