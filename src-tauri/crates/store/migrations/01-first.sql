-- JSON columns hold the types of convene-protocol and convene-flow.
-- `owner` is the team whose file or sample made the row; the user's own have none.

CREATE TABLE providers (
    id       TEXT PRIMARY KEY,
    owner    TEXT,
    provider TEXT NOT NULL
) STRICT;

CREATE TABLE gateways (
    id      TEXT PRIMARY KEY,
    owner   TEXT,
    gateway TEXT NOT NULL
) STRICT;

-- MCP servers.
CREATE TABLE servers (
    id     TEXT PRIMARY KEY,
    owner  TEXT,
    server TEXT NOT NULL
) STRICT;

-- The service behind `web_search`: one row at most.
CREATE TABLE web_search (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    settings TEXT NOT NULL
) STRICT;

CREATE TABLE agents (
    id    TEXT PRIMARY KEY,
    owner TEXT,
    agent TEXT NOT NULL
) STRICT;

-- What a deleted agent was called, for the teams that keep its seat.
CREATE TABLE deleted_agents (
    id     TEXT PRIMARY KEY,
    handle TEXT NOT NULL,
    name   TEXT NOT NULL
) STRICT;

CREATE TABLE teams (
    id   TEXT PRIMARY KEY,
    team TEXT NOT NULL
) STRICT;

CREATE TABLE chats (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    id     TEXT NOT NULL UNIQUE,
    team   TEXT REFERENCES teams ON DELETE CASCADE,
    agent  TEXT REFERENCES agents ON DELETE CASCADE,
    -- Counted from 1 within its team. `seq` grows each time that it becomes the current one.
    number INTEGER NOT NULL DEFAULT 1,
    -- Takes the place of the team's folder in this conversation.
    folder TEXT,
    CHECK ((team IS NULL) <> (agent IS NULL))
) STRICT;
CREATE INDEX chats_of_team ON chats (team);

-- `seq` grows when a conversation returns to the run, so the highest is the one that stands.
CREATE TABLE runs (
    seq  INTEGER PRIMARY KEY AUTOINCREMENT,
    id   TEXT NOT NULL UNIQUE,
    chat TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE
) STRICT;
CREATE INDEX runs_of_chat ON runs (chat);

CREATE TABLE events (
    run   TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    place INTEGER NOT NULL,
    event TEXT NOT NULL,
    PRIMARY KEY (run, place)
) STRICT;

CREATE TABLE messages (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    chat    TEXT NOT NULL,
    run     TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    speaker TEXT,
    at      INTEGER NOT NULL,
    body    TEXT NOT NULL
) STRICT;
CREATE INDEX messages_of_chat ON messages (chat);
CREATE INDEX messages_of_run ON messages (run);
CREATE INDEX messages_of_speaker ON messages (speaker);
CREATE INDEX applies_of_chat ON messages (chat) WHERE body ->> '$.notice.code' = 'applied';

-- Callers' idempotency keys.
CREATE TABLE sent (
    chat TEXT NOT NULL,
    key  TEXT NOT NULL,
    run  TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    PRIMARY KEY (chat, key)
) STRICT;

-- Agents' histories. A session outlasts a run; each step belongs to the run that paid for it.
CREATE TABLE steps (
    seq       INTEGER PRIMARY KEY,
    session   TEXT NOT NULL,
    run       TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    turn      TEXT NOT NULL,
    agent     TEXT NOT NULL,
    task      TEXT,
    input     INTEGER NOT NULL,
    cached    INTEGER NOT NULL,
    output    INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    -- Millionths of a US dollar, where the price is known.
    cost      INTEGER,
    context   TEXT,
    body      TEXT NOT NULL
) STRICT;
CREATE INDEX steps_of_session ON steps (session);
CREATE INDEX steps_usage ON steps (run, turn, agent, task, input, cached, output, estimated, cost);
CREATE INDEX steps_context ON steps (agent) WHERE context IS NOT NULL;
