"""Replays published releases, and cheats derived from them, against `convene verify`."""
