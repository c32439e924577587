//! One turn: prompts until the brief and all that the user has sent since are answered.

use std::path::Path;

use convene_protocol::{AcpError, Error, Result};
use convene_runtime::{
    Host, Reply, Turn,
    outside::{Journal, Policy},
};

use crate::{
    CodingAgents, Member, fingerprint,
    launch::Launch,
    make_folder,
    prompt::{Conversation, Prompt},
    session::{Mark, Opener},
};

const GO_ON: &str = "You were interrupted. Go on from where you were, without doing again what is \
    already done, and end with the answer that was asked for.";
const BEGUN: &str = "You began on what follows before, and were interrupted. Part of it may be done \
    already, so look before you repeat anything.";
const MESSAGE: &str = "The user wrote while you worked. Act on it, and then give your whole answer \
    again, in the form that was asked for.";

pub async fn take(
    agents: &CodingAgents,
    member: Member<'_>,
    turn: &Turn,
    host: &dyn Host,
) -> Result<Reply> {
    let journal = Journal::open("acp", turn, host).await?;
    let mut mark: Mark = journal.latest_mark().unwrap_or_default();
    if journal.open_mark::<Mark>().is_none() {
        mark.told = 0;
    }
    if mark.turn != turn.id {
        (mark.turn, mark.settled) = (turn.id.clone(), 0);
    }
    let folder = match &turn.worktree {
        Some(worktree) => worktree.path().to_owned(),
        None => {
            let chats = agents.folder.join("chats");
            make_folder(chats.join(fingerprint(&turn.session))).await?
        }
    };
    let policy = Policy {
        turn,
        host,
        unconfined_commands: member.agent.unconfined_commands,
    };
    let mut talk = Conversation {
        journal,
        mark,
        policy: &policy,
        timing: agents.timing,
        tools: Vec::new(),
    };
    loop {
        talk.journal.hear_user().await?;
        if let Some(reply) = talk.journal.reply() {
            return Ok(reply);
        }
        host.may_call().await?;
        let prompted = prompt(agents, member, &folder, &mut talk).await;
        prompted.map_err(|error| blanked(error, &talk.journal))?;
    }
}

async fn prompt(
    agents: &CodingAgents,
    member: Member<'_>,
    folder: &Path,
    talk: &mut Conversation<'_>,
) -> Result<()> {
    let &Policy { turn, host, .. } = talk.policy;
    let agent = member.agent;
    let launch = Launch::new(&agents.folder, agent, member.setting, Some(turn)).await?;
    let (lease, process) = agents.pool.lease(member.id, &launch, folder).await?;
    let opener = Opener {
        server: &agents.server,
        lease: &lease,
        process: &process,
        agent,
        turn,
        host,
    };
    let had_begun = talk.mark.told > 0;
    let blanked_by = &talk.journal;
    let opened = opener
        .open(&mut talk.mark, |text| blanked_by.blank(text))
        .await;
    // It may hang, or have read a sign-in or a configuration that the user is about to correct.
    let session = opened.inspect_err(|_| lease.retire())?;
    let texts = texts(talk, opener.gives_role(), had_begun);
    talk.journal.mark(&talk.mark).await?;
    let outcome = Prompt::send(talk, &lease, process, session, texts)
        .finish()
        .await;
    if let Err(Error::Acp(AcpError::SignIn { .. } | AcpError::Silent { .. })) = outcome {
        lease.retire();
    }
    outcome
}

/// The brief has a block to itself, so that its first line stays first.
fn texts(talk: &Conversation, has_role: bool, had_begun: bool) -> Vec<String> {
    let (journal, mark, turn) = (&talk.journal, &talk.mark, talk.policy.turn);
    let mut texts = Vec::new();
    if !has_role && mark.role != Some(fingerprint(&turn.system)) {
        texts.push(format!("Your role:\n\n{}", turn.system));
    }
    if mark.role.is_none() {
        texts.extend(journal.recap());
    }
    let unanswered = journal.unanswered();
    let untold = unanswered.get(mark.told..).unwrap_or(&unanswered).trim();
    if mark.told > 0 {
        texts.push(GO_ON.to_owned());
    } else if had_begun {
        texts.push(BEGUN.to_owned());
    } else if !unanswered.starts_with(&journal.blank(&turn.brief)) {
        texts.push(MESSAGE.to_owned());
    }
    texts.extend((!untold.is_empty()).then(|| untold.to_owned()));
    texts
}

/// A program's own words may hold a key.
fn blanked(mut error: Error, journal: &Journal) -> Error {
    if let Error::Acp(
        AcpError::Ended { output: words, .. }
        | AcpError::Failed { cause: words, .. }
        | AcpError::SignIn { how: words, .. },
    ) = &mut error
    {
        *words = journal.blank(words);
    }
    error
}
