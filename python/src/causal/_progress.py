"""How far a command is: a line that redraws itself in a notebook or a terminal, and elsewhere one for each stage."""

import sys
import time
from typing import Any


class Progress:
    def __init__(self) -> None:
        self.started = self.shown = time.monotonic()
        self.stage = ""
        self.drawn = 0  # the length of the terminal's line
        self.display: Any = None  # the notebook's handle on the line

    def show(self, event: dict[str, Any]) -> None:
        now, stage = time.monotonic(), event["stage"]
        line = f"{stage}{extent(event)}, {now - self.started:.0f}s"
        is_new, self.stage = stage != self.stage, stage
        redraws = in_notebook() or sys.stderr is not None and sys.stderr.isatty()
        if sys.stderr is None or not is_new and now - self.shown < (0.2 if redraws else 10):
            return
        self.shown = now
        if in_notebook():
            if self.display is None:
                self.display = sys.modules["IPython.display"].DisplayHandle()
                self.display.display({"text/plain": line}, raw=True)
            else:
                self.display.update({"text/plain": line}, raw=True)
        elif redraws:
            self.draw(line)
        else:
            print(line, file=sys.stderr, flush=True)

    def draw(self, line: str) -> None:
        print(f"\r{' ' * self.drawn}\r{line}", end="", file=sys.stderr, flush=True)
        self.drawn = len(line)

    def clear(self) -> None:
        if self.display is not None:
            self.display.update({"text/plain": ""}, raw=True)
        elif self.drawn:
            self.draw("")


def extent(event: dict[str, Any]) -> str:
    if "rows_total" in event:
        left = f", about {event['seconds_left']:.0f}s left" if event["seconds_left"] else ""
        return f": {event['rows_done']:,} of {event['rows_total']:,} rows{left}"
    return f": {event['fits_done']:,} of {event['fits_asked']:,} fits so far" if event["fits_asked"] else ""


def in_notebook() -> bool:
    if "IPython.display" not in sys.modules:
        return False
    return hasattr(sys.modules["IPython"].get_ipython(), "kernel")
