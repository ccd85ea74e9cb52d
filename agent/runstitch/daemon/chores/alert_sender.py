"""Takes due alerts to their destinations, and tries again when one fails."""

import functools
import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from runstitch.config.schema import Config
from runstitch.daemon.chores.background_call import BackgroundCall
from runstitch.daemon.chores.children import Children
from runstitch.notify.destinations import Destination, destinations
from runstitch.notify.outbox import DueAlert, Outbox

log = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS = 5
_LONGEST_RETRY_SECONDS = 900


@dataclass
class _Route:
    destination: Destination
    failure: str | None = None
    retry_seconds: float = _FIRST_RETRY_SECONDS
    retry_at: float = 0
    tried_at: float = 0
    refused: dict[str, float] = field(default_factory=dict)
    """When each alert last failed. It goes to the back, so that it cannot hold up the others."""


class AlertSender:
    def __init__(self, outbox: Outbox, children: Children, wake: Callable[[], None]) -> None:
        self._outbox, self._children = outbox, children
        self._call: BackgroundCall[tuple[_Route, DueAlert, str | None]] = BackgroundCall("alerts", wake)
        self._routes: dict[str, _Route] = {}
        self._timeout = 0.0

    @property
    def notices(self) -> list[str]:
        return [
            f"An alert was not sent to {route.destination.name}: {route.failure}. It will be tried again."
            for route in self._routes.values()
            if route.failure
        ]

    def configure(self, config: Config) -> None:
        self._timeout = config.notify.timeout_seconds
        self._routes = {found.digest: _Route(found) for found in destinations(config.notify)}

    def tend(self, now: float) -> None:
        self.settle(now, 0)
        if not self._call.is_idle or not self._outbox.due:
            return
        for route in sorted(self._routes.values(), key=lambda route: route.tried_at):
            if now >= route.retry_at and (unsent := self._outbox.unsent(route.destination.digest)):
                route.tried_at = now
                alert = min(unsent, key=lambda alert: route.refused.get(alert.key, 0))
                self._call.start(functools.partial(self._send, route, alert))
                return

    def send_all(self, now: float) -> None:
        """Give up on each destination at its first failure: to this call, no time passes."""
        self.tend(now)
        while self._call.wait():
            self.tend(now)

    def settle(self, now: float, wait_seconds: float) -> None:
        """Record how the send that is under way has gone, if it ends in time."""
        if not self._call.wait(wait_seconds):
            return
        route, alert, failure = self._call.collect()
        route.failure = failure
        if failure:
            route.refused[alert.key], route.retry_at = now, now + route.retry_seconds
            route.retry_seconds = min(2 * route.retry_seconds, _LONGEST_RETRY_SECONDS)
        else:
            route.retry_seconds = _FIRST_RETRY_SECONDS
            self._outbox.mark_sent(alert, route.destination.digest)
            log.info("Sent to %s: %s", route.destination.name, alert.text)

    def _send(self, route: _Route, alert: DueAlert) -> tuple[_Route, DueAlert, str | None]:
        to = route.destination
        return route, alert, self._children.run(to.command, to.stdin(alert.text), self._timeout)
