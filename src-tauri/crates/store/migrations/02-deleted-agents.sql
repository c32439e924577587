-- What a deleted agent was called, for the teams that keep its seat.
CREATE TABLE deleted_agents (
    id     TEXT PRIMARY KEY,
    handle TEXT NOT NULL,
    name   TEXT NOT NULL
) STRICT;
