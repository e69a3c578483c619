"""When a user's next run is due, and why."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from memfold_schemas.versions import Trigger

# Churn needs a minimum number of events. Otherwise each of a new user's first events would count as over 20%.
CHURN_FLOOR = 20


@dataclass(frozen=True)
class Thresholds:
    target_tokens: int
    trigger_tokens: int
    max_tokens: int
    churn: float
    idle: timedelta
    recluster: timedelta
    settle: timedelta = timedelta(seconds=2)
    """How long a crossed threshold waits, so that a burst of events makes one version."""

    def for_target(self, target: int | None) -> "Thresholds":
        """Return the thresholds for a user who has their own target. The trigger and the maximum scale with it."""
        if target is None:
            return self
        trigger, most = (size * target // self.target_tokens for size in (self.trigger_tokens, self.max_tokens))
        return replace(self, target_tokens=target, trigger_tokens=trigger, max_tokens=most)


@dataclass(kw_only=True)
class Pressure:
    """What has built up for a user since their last run."""

    version_tokens: int = 0
    new_tokens: int = 0
    new_events: int = 0
    clustered_events: int = 0
    """How many events there were when the topics were last made from scratch."""
    events: int = 0
    last_event_at: datetime | None = None
    clustered_at: datetime | None = None
    crossed_at: datetime | None = None
    """When a threshold was first crossed. Later events do not move it, so they cannot keep postponing the run."""
    upgrade_at: datetime | None = None
    """When to offer the LLM the material that it has not summarised yet."""
    held: bool = False
    """The current version is a rollback, and no event has arrived since."""


class Due(NamedTuple):
    at: datetime
    trigger: Trigger


def has_churned(pressure: Pressure, thresholds: Thresholds) -> bool:
    unclustered = pressure.events - pressure.clustered_events
    return unclustered > max(CHURN_FLOOR, thresholds.churn * pressure.clustered_events)


def crossed(pressure: Pressure, thresholds: Thresholds) -> Trigger | None:
    if not pressure.new_events or pressure.held:
        return None
    if pressure.version_tokens + pressure.new_tokens > thresholds.trigger_tokens:
        return "tokens"
    return "churn" if has_churned(pressure, thresholds) else None


def next_run(pressure: Pressure, thresholds: Thresholds, now: datetime) -> Due | None:
    if pressure.held:
        return None
    if trigger := crossed(pressure, thresholds):
        return Due((pressure.crossed_at or now) + thresholds.settle, trigger)
    later = []
    if pressure.new_events:
        later.append(Due((pressure.last_event_at or now) + thresholds.idle, "idle"))
    if pressure.clustered_at and pressure.events != pressure.clustered_events:
        later.append(Due(pressure.clustered_at + thresholds.recluster, "schedule"))
    if pressure.upgrade_at:
        later.append(Due(pressure.upgrade_at, "upgrade"))
    return min(later, default=None)


def back_off(first_seconds: float, failures: int, most_seconds: float = 300) -> timedelta:
    return timedelta(seconds=min(most_seconds, first_seconds * 2 ** min(max(failures - 1, 0), 20)))
