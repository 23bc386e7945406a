"""Where the cycles of a run went: as text, as figures, and as the report page."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Profile:
    """The profile of a run. It prints as `csa run --profile` does, and shows in Jupyter."""

    text: str
    """What `--profile` prints."""
    data: dict[str, Any]
    """What `--profile --json` gives under the key `profile`."""
    html: str
    """The page that `--report` writes."""

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # The frame and its sandbox keep the page's styles and scripts apart from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" sandbox="allow-scripts" title="csa report"'
            ' style="width: 100%; height: 800px; border: 0"></iframe>'
        )
