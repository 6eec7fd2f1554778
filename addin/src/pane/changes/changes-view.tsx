import { Button } from "@fluentui/react-components";
import { BranchCompareRegular, HistoryRegular, TagRegular } from "@fluentui/react-icons";
import { useCallback, useState } from "react";
import type { Timeline } from "../../protocol";
import { isBusy } from "../chat/chats";
import { BackBar, Blank, Fold, Page, Row, Section } from "../parts/layout";
import { type Fetcher, Loaded, type Resource, useMirrorVersion, useResource, useSettled } from "../parts/resource";
import { WorkbookProposals } from "../proposals";
import { useChat, usePane } from "../services";
import type { Sides } from "./comparing";
import { Comparison } from "./comparison";
import { isEmpty, Report, summarise } from "./report";
import { Entries, type TimelineActions } from "./timeline";
import { ChooseComparison, NameVersion, type Naming } from "./versions";
import { MovedSince } from "./why-it-moved";

/** Longer than the pause between cells that are typed in a run, or between an edit and its recalculation. */
const SETTLE_MS = 800;

export function ChangesView() {
  const { hub, workbookPath, warn } = usePane();
  const [pages, setPages] = useState(1);
  const timeline = useTimeline(pages);
  const [compared, setCompared] = useState<{ sides: Sides; key: number } | null>(null);
  const [choosing, setChoosing] = useState(false);
  const [naming, setNaming] = useState<Naming | null>(null);
  const [dismissed, setDismissed] = useState<string | null>(null);
  const proposals = <WorkbookProposals dismissed={dismissed} onDismiss={setDismissed} />;

  const actions: TimelineActions = {
    compare: (sides) => {
      setChoosing(false);
      setCompared((last) => ({ sides, key: (last?.key ?? 0) + 1 }));
    },
    name: setNaming,
    unname: (version) =>
      void hub.send("DELETE", `${workbookPath}/versions/${version}/name`).then(timeline.reload, warn),
  };

  if (compared && timeline.data) {
    return (
      <>
        <BackBar title="Comparison" onBack={() => setCompared(null)} />
        <Page>
          {proposals}
          <Comparison
            key={compared.key}
            sides={compared.sides}
            latest={timeline.data.version}
            onCompare={actions.compare}
          />
        </Page>
      </>
    );
  }

  return (
    <Page>
      <Row>
        <Button size="small" icon={<BranchCompareRegular />} onClick={() => setChoosing(true)}>
          Compare…
        </Button>
        <Button size="small" icon={<TagRegular />} onClick={() => setNaming({})}>
          Name this version…
        </Button>
      </Row>
      {proposals}
      <Loaded resource={timeline}>{(data) => <Changes timeline={data} actions={actions} />}</Loaded>
      {timeline.data?.before != null && (
        <Row>
          <Button size="small" disabledFocusable={timeline.loading} onClick={() => setPages(pages + 1)}>
            Show older changes
          </Button>
        </Row>
      )}
      {choosing && <ChooseComparison onChoose={actions.compare} onClose={() => setChoosing(false)} />}
      {naming && <NameVersion naming={naming} onNamed={timeline.reload} onClose={() => setNaming(null)} />}
    </Page>
  );
}

/** Older pages are fetched again with the first, since every entry is in today's addresses. */
function useTimeline(pages: number): Resource<Timeline> {
  const { hub, workbookPath } = usePane();
  const { session, messages } = useChat();
  const version = useSettled(useMirrorVersion(), SETTLE_MS);
  const fetchPages = useCallback<Fetcher<Timeline>>(
    async (path, unwanted) => {
      const timeline = await hub.get<Timeline>(path);
      for (let page = 1; page < pages && timeline.before != null && !unwanted.aborted; page++) {
        const older = await hub.get<Timeline>(`${path}&before=${timeline.before}`);
        timeline.entries.push(...older.entries);
        timeline.before = older.before;
      }
      return timeline;
    },
    [hub, pages],
  );
  const revision = `${version} ${messages.at(-1)?.id} ${pages}`;
  return useResource(`${workbookPath}/changes?session=${session}`, revision, fetchPages);
}

function Changes({ timeline, actions }: { timeline: Timeline; actions: TimelineActions }) {
  const { away, since_question: pending, since_version: asked = 0, entries, version, before } = timeline;
  const { chats, show } = usePane();
  const chat = useChat();
  const busy = isBusy(chat);
  if (!entries.length && before == null && isEmpty(pending)) {
    return (
      <Blank
        icon={<HistoryRegular />}
        title="No changes yet"
        text="Change two inputs, and a waterfall here shows how much each one moved your outputs. It needs no model."
      />
    );
  }

  function explain() {
    show("chat");
    chats.ask("What changed, and what did it move?");
  }

  const explainButton = (
    <Button size="small" disabled={busy} onClick={explain}>
      Explain
    </Button>
  );
  const allAway = JSON.stringify(away) === JSON.stringify(pending);
  const restoring = { from: asked, seenAt: version };
  const waterfall = pending.moved > 0 && <MovedSince from={asked} latest={version} />;
  const [newest] = entries;
  const firstAway = entries.findLast((entry) => entry.author === "away" && entry.version > asked);
  return (
    <>
      {away && !isEmpty(away) && (
        <Section title="While you were away" hint={summarise(away)} action={allAway && explainButton}>
          <Report report={away} restoring={{ ...restoring, from: firstAway?.since ?? asked }} />
          {allAway && waterfall}
        </Section>
      )}
      {!isEmpty(pending) && !allAway && (
        <Section title={chat.messages.length ? "Since your last question" : "Recent edits"} action={explainButton}>
          <Fold summary={summarise(pending)}>
            <Report report={pending} restoring={restoring} />
          </Fold>
          {waterfall}
        </Section>
      )}
      {isEmpty(pending) && newest && newest.changes.moved > 0 && (
        <Section title="The latest edits">
          <MovedSince from={newest.since ?? 0} latest={version} />
        </Section>
      )}
      <Entries entries={entries} latest={version} actions={actions} />
    </>
  );
}
