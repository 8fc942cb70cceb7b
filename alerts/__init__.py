"""Incidents, routing, the outbox and the channels that alerts go out on."""
