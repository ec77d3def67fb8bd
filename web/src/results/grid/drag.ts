/** Follow the pointer until its button is released, wherever on the page it goes. */
export function drag(onMove: (event: PointerEvent) => void, onEnd?: (isDropped: boolean) => void) {
  const stop = new AbortController();
  const options = { signal: stop.signal };
  const end = (isDropped: boolean) => () => {
    stop.abort();
    onEnd?.(isDropped);
  };
  window.addEventListener("pointermove", onMove, options);
  window.addEventListener("pointerup", end(true), options);
  window.addEventListener("pointercancel", end(false), options);
}
