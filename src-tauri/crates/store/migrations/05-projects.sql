-- `name` is set once the user has given one.
CREATE TABLE projects (
    folder   TEXT PRIMARY KEY,
    name     TEXT,
    settings TEXT NOT NULL DEFAULT '{}'
) STRICT;

CREATE TABLE roles (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL
) STRICT;

-- A failure from before a provider was last saved may have been mended.
ALTER TABLE providers ADD COLUMN saved_at INTEGER NOT NULL DEFAULT 0;

ALTER TABLE chats ADD COLUMN title TEXT;
ALTER TABLE chats ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE chats ADD COLUMN archived INTEGER NOT NULL DEFAULT 0;
-- What the conversation that it has taken the place of had spent.
ALTER TABLE chats ADD COLUMN spent_before TEXT;
-- An empty row stays, so that no later conversation gets its number, and with that its sessions' keys.
ALTER TABLE chats ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;
-- `version` grows with each change to its runs. While `quiet_version` equals it, nothing in it works or waits.
ALTER TABLE chats ADD COLUMN version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE chats ADD COLUMN quiet_version INTEGER NOT NULL DEFAULT 0;
UPDATE chats SET version = 1 WHERE id IN (SELECT chat FROM runs);

-- A conversation's folder is its project's from its first run on.
UPDATE chats SET folder = coalesce((
    SELECT event ->> '$.event.setup.settings.folder' FROM runs JOIN events ON run = runs.id AND place = 0
    WHERE chat = chats.id ORDER BY runs.seq DESC LIMIT 1), folder);

CREATE INDEX chats_of_agent ON chats (agent);
CREATE INDEX chats_of_project ON chats (folder);
CREATE INDEX open_chats ON chats (seq) WHERE version <> quiet_version;
CREATE INDEX pinned_chats ON chats (seq) WHERE pinned;

-- How many events its run had before it. Of earlier messages only the user's get one, by their time.
ALTER TABLE messages ADD COLUMN place INTEGER;
UPDATE messages SET place = (SELECT count(*) FROM events WHERE run = messages.run AND event ->> 'at' < messages.at)
WHERE body ->> 'type' = 'user';
-- The `seq` of the message that it is a copy of, in a conversation that was forked from another.
ALTER TABLE messages ADD COLUMN origin INTEGER;
CREATE INDEX copied_messages ON messages (run) WHERE origin IS NOT NULL;

CREATE TEMP VIEW worked_on AS
SELECT team ->> '$.settings.folder' AS folder, team FROM teams
UNION ALL
SELECT chats.folder, teams.team FROM chats JOIN teams ON teams.id = chats.team;

INSERT INTO projects (folder) SELECT DISTINCT folder FROM worked_on WHERE folder IS NOT NULL;

CREATE TEMP VIEW said AS
SELECT folder, team ->> 'id' AS team_id, field.value AS field, coalesce(team -> ('$.settings.' || field.value), 'null') AS setting
FROM worked_on, json_each('["checks", "offLimits", "setup", "copyFiles", "allowedHosts"]') AS field
WHERE folder IS NOT NULL AND team ->> '$.origin.type' = 'window';

-- A project takes each setting on which the window's teams that work there agree, so that none gets another's.
CREATE TEMP VIEW agreed AS SELECT folder, field, setting FROM said GROUP BY folder, field HAVING count(DISTINCT setting) = 1;
UPDATE projects SET settings = json_patch('{}', (
    SELECT json_group_object(field, json(setting)) FROM agreed WHERE agreed.folder = projects.folder));

-- A team gives up what all its projects have taken.
CREATE TEMP VIEW moved AS
SELECT team_id, field FROM said LEFT JOIN agreed USING (folder, field) GROUP BY 1, 2 HAVING min(agreed.setting IS NOT NULL);

CREATE TEMP TABLE removals AS SELECT team_id, json_group_object(field, NULL) AS fields FROM moved GROUP BY 1;
UPDATE teams SET team = json_patch(team, json_object('settings', json(fields)))
FROM removals WHERE team_id = teams.id;

DROP TABLE removals;
DROP VIEW moved;
DROP VIEW agreed;
DROP VIEW said;
DROP VIEW worked_on;

-- Which results the user has looked at, and which files they have marked as viewed.
CREATE TABLE looks (
    chat  TEXT PRIMARY KEY REFERENCES chats (id) ON DELETE CASCADE,
    looks TEXT NOT NULL
) STRICT;

-- A conversation's branch and pull request. `is_followed` while the pull request is open.
CREATE TABLE shipments (
    chat        TEXT PRIMARY KEY REFERENCES chats (id) ON DELETE CASCADE,
    shipment    TEXT NOT NULL,
    is_followed INTEGER NOT NULL
) STRICT;
CREATE INDEX followed_shipments ON shipments (chat) WHERE is_followed;

CREATE TABLE trial_commands (
    folder  TEXT PRIMARY KEY,
    command TEXT NOT NULL
) STRICT;

-- What later conversations on a project are told.
CREATE TABLE project_notes (
    folder TEXT NOT NULL,
    text   TEXT NOT NULL,
    UNIQUE (folder, text)
) STRICT;
