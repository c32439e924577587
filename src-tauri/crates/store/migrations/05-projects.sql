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

-- A project takes its settings from a team that was made in the window: the one last saved of those
-- whose own folder it is, or else of those that have worked there.
CREATE TEMP VIEW worked_on AS
SELECT team ->> '$.settings.folder' AS folder, team, 1 AS is_own FROM teams
UNION ALL
SELECT chats.folder, teams.team, 0 FROM chats JOIN teams ON teams.id = chats.team;

INSERT OR IGNORE INTO projects (folder, settings)
SELECT folder, iif(team ->> '$.origin.type' = 'window', json_patch('{}', json_object(
    'checks', team -> '$.settings.checks',
    'offLimits', team -> '$.settings.offLimits',
    'setup', team -> '$.settings.setup',
    'copyFiles', team -> '$.settings.copyFiles',
    'allowedHosts', team -> '$.settings.allowedHosts')), '{}')
FROM worked_on WHERE folder IS NOT NULL
ORDER BY team ->> '$.origin.type' = 'window' DESC, is_own DESC, team ->> 'updatedAt' DESC;

-- Such a team keeps only what some project of its own now says otherwise.
CREATE TEMP VIEW moved AS
SELECT team ->> 'id' AS team_id, field.value AS field
FROM worked_on JOIN projects USING (folder),
    json_each('["checks", "offLimits", "setup", "copyFiles", "allowedHosts"]') AS field
WHERE team ->> '$.origin.type' = 'window'
GROUP BY 1, 2
HAVING min(team -> ('$.settings.' || field.value) IS settings -> field.value);

CREATE TEMP TABLE removals AS SELECT team_id, json_group_object(field, NULL) AS fields FROM moved GROUP BY 1;
UPDATE teams SET team = json_patch(team, json_object('settings', json(fields)))
FROM removals WHERE team_id = teams.id;

DROP TABLE removals;
DROP VIEW moved;
DROP VIEW worked_on;
