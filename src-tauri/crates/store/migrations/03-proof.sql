-- Cached input that a budget leaves out. Steps from before this format count in full.
ALTER TABLE steps ADD COLUMN discount INTEGER NOT NULL DEFAULT 0;

DROP INDEX steps_usage;
CREATE INDEX steps_usage ON steps (run, turn, agent, task, input, cached, output, estimated, cost, discount);

-- Tests that failed before a run, and that the user has excused for the project in this folder.
CREATE TABLE excused_tests (
    folder TEXT NOT NULL,
    test TEXT NOT NULL,
    PRIMARY KEY (folder, test)
) STRICT;

-- What commands of the project in this folder may reach outside their sandbox, and what the user has refused.
CREATE TABLE project_access (
    folder  TEXT NOT NULL,
    reach   TEXT NOT NULL,
    allowed INTEGER NOT NULL,
    PRIMARY KEY (folder, reach)
) STRICT;

-- The two network switches become choices. One that was at its default, on for checks and off for
-- agents' commands, takes the new default.
UPDATE teams SET team = json_set(team,
    '$.settings.checksNetwork', iif(team ->> '$.settings.checksNetwork' = 0, 'off', 'proxy'),
    '$.settings.commandsNetwork', iif(team ->> '$.settings.commandsNetwork' = 1, 'open', 'proxy'));
UPDATE events SET event = json_set(event,
    '$.event.setup.settings.checksNetwork', iif(event ->> '$.event.setup.settings.checksNetwork' = 0, 'off', 'proxy'),
    '$.event.setup.settings.commandsNetwork', iif(event ->> '$.event.setup.settings.commandsNetwork' = 1, 'open', 'proxy'))
    WHERE event ->> '$.event.type' = 'started';
UPDATE events SET event = json_set(event,
    '$.event.settings.checksNetwork', iif(event ->> '$.event.settings.checksNetwork' = 0, 'off', 'proxy'),
    '$.event.settings.commandsNetwork', iif(event ->> '$.event.settings.commandsNetwork' = 1, 'open', 'proxy'))
    WHERE event ->> '$.event.type' = 'settings_mended';
