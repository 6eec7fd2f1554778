import { useCallback, useEffect, useRef, useState } from "react";

const NEAR_END_PX = 32;

/** Keeps a scrolling list at its end as it grows, until the user scrolls up or works on something in it. */
export function useFollowEnd() {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const [atEnd, setAtEnd] = useState(true);

  const follow = useCallback(() => {
    following.current = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, []);
  const hold = useCallback(() => void (following.current = false), []);

  useEffect(() => {
    const box = scroller.current!;
    const isAtEnd = () => box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
    let lastTop = box.scrollTop;

    function scrolled() {
      // Growth between a scroll of ours and its event leaves the end out of sight too, so only going up lets go.
      if (isAtEnd()) following.current = true;
      else if (box.scrollTop < lastTop) following.current = false;
      lastTop = box.scrollTop;
      setAtEnd(following.current);
    }

    const resized = new ResizeObserver(() => (following.current ? follow() : setAtEnd(isAtEnd())));
    for (const element of [box, ...box.children]) resized.observe(element);
    box.addEventListener("scroll", scrolled);
    return () => {
      resized.disconnect();
      box.removeEventListener("scroll", scrolled);
    };
  }, [follow]);

  return { scroller, atEnd, follow, hold };
}
