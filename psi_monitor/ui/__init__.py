"""The console: web pages on the history, from which anyone in the team can act on an incident."""
