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
