import { type RefObject, useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { shallow } from "zustand/shallow";
import { clamp, HEADER_HEIGHT, ROW_HEIGHT } from "./model";

// Browsers cannot lay out an element of millions of rows. Past this height, one pixel of the
// scrollbar stands for several, and the wheel and keys move `top` on their own.
const TALLEST = 4_000_000;

export interface Viewport {
  /** How far down the rows are scrolled, in their own pixels. */
  top: number;
  /** The same for the element, which differs only where the rows are taller than it can be. */
  scrollTop: number;
  left: number;
  width: number;
  /** Below the header. */
  height: number;
}

export function useViewport(scroller: RefObject<HTMLDivElement | null>, rowCount: number) {
  const [view, setView] = useState<Viewport>({
    top: 0,
    scrollTop: 0,
    left: 0,
    width: 0,
    height: 0,
  });
  const latest = useRef(view);
  const rowsHeight = rowCount * ROW_HEIGHT;
  const laidOutHeight = Math.min(rowsHeight, TALLEST);

  /** Follow the element, or move it so that the rows are scrolled to `top`. */
  const sync = useCallback(
    (top?: number) => {
      const element = scroller.current;
      if (!element) return;
      const height = Math.max(element.clientHeight - HEADER_HEIGHT, 0);
      const room = Math.max(rowsHeight - height, 0);
      const scale = rowsHeight > laidOutHeight ? room / (laidOutHeight - height) : 1;
      if (top !== undefined) element.scrollTop = top / scale;
      const { scrollTop, scrollLeft: left, clientWidth: width } = element;
      const isStill = scale > 1 && scrollTop === latest.current.scrollTop;
      const wanted = top ?? (isStill ? latest.current.top : scrollTop * scale);
      const rowsTop = scale > 1 ? clamp(wanted, 0, room) : scrollTop;
      const next = { top: rowsTop, scrollTop, left, width, height };
      if (shallow(next, latest.current)) return;
      latest.current = next;
      setView(next);
    },
    [scroller, rowsHeight, laidOutHeight],
  );

  useLayoutEffect(() => {
    // Measuring forces a layout, and rows that are seen from the top stay there at any count.
    if (latest.current.top || !latest.current.height) sync(latest.current.top);
  }, [sync]);

  useEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const follow = () => flushSync(sync);
    const turn = (event: WheelEvent) => {
      if (event.ctrlKey || event.shiftKey) return;
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW_HEIGHT;
      element.scrollLeft += event.deltaX * unit;
      flushSync(() => sync(latest.current.top + event.deltaY * unit));
    };
    const observer = new ResizeObserver(() => sync());
    observer.observe(element);
    element.addEventListener("scroll", follow, { passive: true });
    if (rowsHeight > TALLEST) element.addEventListener("wheel", turn, { passive: false });
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", follow);
      element.removeEventListener("wheel", turn);
    };
  }, [scroller, sync, rowsHeight]);

  return { view, latest, laidOutHeight, scrollTo: sync };
}
