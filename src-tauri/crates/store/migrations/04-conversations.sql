-- A conversation that has come back to an earlier run, as the later ones left it. It holds for as
-- long as that run's log has `length` events; the run takes it into the log with its next one.
CREATE TABLE conversation_returns (
    run          TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    length       INTEGER NOT NULL,
    conversation TEXT NOT NULL
) STRICT;

-- The events of one task become one kind of event, which names the task.
UPDATE events SET event = json_set(event, '$.event', json_object(
    'type', 'task',
    'task', coalesce(event ->> '$.event.task', event ->> '$.event.checked.report.task_id'),
    'event', json_set(json_remove(event -> '$.event', '$.task'), '$.type', replace(event ->> '$.event.type', 'task_', ''))))
    WHERE event ->> '$.event.type' GLOB 'task_*' OR event ->> '$.event.type' = 'files_refused';

UPDATE events SET event = json_remove(json_set(event, '$.event.conversation', event -> '$.event.carry'), '$.event.carry')
    WHERE event ->> '$.event.type' IN ('started', 'returned');

UPDATE events SET event = json_set(event, '$.event.type', CASE event ->> '$.event.type'
        WHEN 'boarded' THEN 'board_file_added'
        WHEN 'guided' THEN 'user_instructed'
        WHEN 'guiding' THEN 'rules_loaded'
        WHEN 'heard' THEN 'user_spoke'
        WHEN 'pictured' THEN 'image_attached'
    END)
    WHERE event ->> '$.event.type' IN ('boarded', 'guided', 'guiding', 'heard', 'pictured');

UPDATE events SET event = json_set(event, '$.event.course', 'single_task') WHERE event ->> '$.event.course' = 'errand';
