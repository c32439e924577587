CREATE TABLE archived_teams (
    team TEXT PRIMARY KEY REFERENCES teams ON DELETE CASCADE
) STRICT;

-- What the user has taken off the list of things that need them.
CREATE TABLE dismissed (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    PRIMARY KEY (run, key)
) STRICT;

-- What is written in a chat and not yet sent. Files stand apart, so that typing does not rewrite them.
CREATE TABLE drafts (
    chat    TEXT PRIMARY KEY REFERENCES chats (id) ON DELETE CASCADE,
    writing TEXT NOT NULL
) STRICT;

CREATE TABLE draft_files (
    chat  TEXT PRIMARY KEY REFERENCES chats (id) ON DELETE CASCADE,
    files TEXT NOT NULL
) STRICT;

-- For each member's latest words, however long the chat is.
CREATE INDEX messages_of_speaker_in_chat ON messages (speaker, chat);
CREATE INDEX reviews_of_chat ON messages (chat, body ->> '$.checked.evidence.review.reviewer')
    WHERE body ->> '$.checked.evidence.review.reviewer' IS NOT NULL;
