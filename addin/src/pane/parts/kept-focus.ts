import { type RefObject, useEffect, useRef } from "react";

/**
 * A button such as Apply goes once it is pressed, and a screen reader would then start again from the top of the page.
 * Within the element that takes this ref, the focus passes to whatever stood around the button.
 */
export function useKeptFocus(): RefObject<HTMLDivElement | null> {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const root = ref.current!;
    let path: HTMLElement[] = [];

    function remember(event: FocusEvent) {
      path = event.composedPath().filter((each): each is HTMLElement => each instanceof Node && root.contains(each));
    }

    function recover() {
      // Focus is never taken from the grid.
      const isLost = document.hasFocus() && document.activeElement === document.body;
      if (!isLost || path[0]?.isConnected) return;
      const around = path.find((each) => each.isConnected);
      if (around) focusOn(around);
    }

    const observer = new MutationObserver(recover);
    observer.observe(root, { childList: true, subtree: true });
    document.addEventListener("focusin", remember);
    return () => {
      observer.disconnect();
      document.removeEventListener("focusin", remember);
    };
  }, []);
  return ref;
}

function focusOn(element: HTMLElement): void {
  if (!element.hasAttribute("tabindex")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}
