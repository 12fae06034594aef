"""A job's tries, sorted into good and refused ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from webmcp_sdk._core.results.content import Content
from webmcp_sdk._toolkit.recording.answers.messages import Baseline
from webmcp_sdk._toolkit.recording.answers.selectors import Selectors
from webmcp_sdk._toolkit.recording.answers.trails import Attempt, Trail, calm_pages, content_of, trail_of
from webmcp_sdk._toolkit.recording.answers.verdicts import Verdict, verdicts_of
from webmcp_sdk._toolkit.recording.model import Recording


@dataclass
class Evidence:
    recording: Recording
    trails: list[Trail]
    verdicts: list[Verdict]
    baseline: Baseline

    @property
    def calm(self) -> Sequence[Content]:
        return self.baseline.calm

    @property
    def selectors(self) -> Selectors:
        return self.baseline.selectors

    @property
    def good(self) -> list[Trail]:
        return self._having("good")

    @property
    def refused(self) -> list[Trail]:
        return self._having("refused")

    @property
    def unclear(self) -> list[Trail]:
        return self._having("unclear")

    @property
    def form_pages(self) -> list[Content]:
        """The pages from which the tries were made, before any of them was answered."""
        pages = (content_of(trail.attempt.page) for trail in self.trails if trail.attempt.page)
        answers = [trail.last for trail in self.refused + self.unclear]
        return [page for page in pages if page not in answers and page in (self.baseline.start, *self.calm)]

    def _having(self, verdict: Verdict) -> list[Trail]:
        return [trail for trail, own in zip(self.trails, self.verdicts, strict=True) if own == verdict]


def evidence_of(
    attempts: Sequence[Attempt], recording: Recording, also_typed: Sequence[str] = (), *, reads: bool
) -> Evidence:
    trails = [trail_of(attempt, recording) for attempt in attempts]
    calm = [content_of(page) for page in calm_pages(recording, trails)]
    selectors = Selectors([*(text for attempt in attempts for text in attempt.typed), *also_typed])
    start = min(attempts, key=lambda attempt: attempt.exchange.started).page if attempts else None
    is_own = any(start in trail.steps for trail in trails)
    baseline = Baseline(calm, content_of(start) if start and not is_own else None, selectors)
    return Evidence(recording, trails, verdicts_of(trails, baseline, reads=reads), baseline)
