//! One turn: prompts until the brief and all that the user has sent since are answered.

use std::path::Path;

use convene_agent::{Host, Journal, Policy, Reply, Turn};
use convene_protocol::{AcpAgent, AcpError, AgentId, Error, Reach, Result};
use convene_workspace::Confinement;

use crate::{
    CodingAgents, Setting, fingerprint,
    launch::Launch,
    make_folder, needs,
    opener::Opener,
    preset::Kind,
    prompt::{Ending, Exchange, Prompt, ask},
    session::Mark,
};

const GO_ON: &str = "You were interrupted. Go on from where you were, without doing again what is \
    already done, and end with the answer that was asked for.";
const BEGUN: &str = "You began on what follows before, and were interrupted. Part of it may be done \
    already, so look before you repeat anything.";
const MESSAGE: &str = "The user wrote while you worked. Act on it, and then give your whole answer \
    again, in the form that was asked for.";
const REFUSED: &str = "Nobody has stopped you. This was refused, by the user or by the team's rules, \
    and did not happen:";
const GO_ON_WITHOUT: &str = "Do not try it again, or in another way. Go on without it, and end with \
    the answer that was asked for.";
const LATE: &str = "What follows was returned after you had stopped waiting for it. Act on it, and \
    then give your whole answer again, in the form that was asked for.";
const WITHHELD: &str = "In these files, each [secret:…] stands for a value that is withheld from you. \
    Leave it as it is: the result keeps the real value, and the checks have it. Your own commands do not:";
/// The most that are named of the files with withheld values.
const NAMED_FILES: usize = 20;
/// Prompts of one turn that may end without its answer. Only a model that is stuck needs as many.
const FOLLOW_UPS: usize = 25;

/// Whose turn it is. Members never share a process.
#[derive(Clone, Copy)]
pub struct TurnOwner<'a> {
    pub id: &'a AgentId,
    pub agent: &'a AcpAgent,
    pub setting: &'a Setting,
}

pub async fn take(
    agents: &CodingAgents,
    member: TurnOwner<'_>,
    turn: &Turn,
    host: &dyn Host,
) -> Result<Reply> {
    let journal = Journal::open(crate::RUNTIME, turn, host).await?;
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
            make_folder(chats.join(fingerprint(turn.session.as_str()))).await?
        }
    };
    let launch = Launch::new(agents, member.agent, member.setting, Some((turn, &folder))).await?;
    let policy = Policy {
        turn,
        host,
        unconfined_commands: member.agent.unconfined_commands,
        is_sandboxed: launch.confinement.is_some(),
    };
    let mut talk = Exchange {
        tools: journal.tools(),
        journal,
        mark,
        policy: &policy,
        timing: agents.timing,
    };
    let (mut ending, mut follow_ups) = (Ending::Answered, 0..FOLLOW_UPS);
    loop {
        talk.journal.hear_user().await?;
        if let Some(reply) = talk.journal.reply() {
            return Ok(reply);
        }
        host.may_call().await?;
        let follow_up = follow_up(&ending).map(|text| talk.journal.redact(&text));
        if follow_up.is_some() && follow_ups.next().is_none() {
            return Err(AcpError::KeptAsking {
                times: FOLLOW_UPS as u64,
            }
            .into());
        }
        let prompted = prompt(agents, member, &launch, &folder, &mut talk, follow_up).await;
        ending = prompted.map_err(|error| redacted(error, &talk.journal))?;
    }
}

async fn prompt(
    agents: &CodingAgents,
    member: TurnOwner<'_>,
    launch: &Launch,
    folder: &Path,
    talk: &mut Exchange<'_>,
    follow_up: Option<String>,
) -> Result<Ending> {
    let &Policy { turn, host, .. } = talk.policy;
    let agent = member.agent;
    let (lease, process) = match agents.pool.lease(member.id, launch, folder).await {
        Ok(leased) => leased,
        Err(error) => return Err(or_question(error, turn, &launch.confinement).await),
    };
    let confinement = process.confinement.clone();
    let opener = Opener {
        server: &agents.server,
        lease: &lease,
        process: &process,
        agent,
        turn,
        host,
    };
    let had_begun = talk.mark.told > 0;
    let redacted_by = &talk.journal;
    let opened = opener
        .open(&mut talk.mark, |text| redacted_by.redact(text))
        .await;
    // It may hang, or have read a sign-in or a configuration that the user is about to correct.
    let session = match opened.inspect_err(|_| lease.retire()) {
        Ok(session) => session,
        Err(error) => return Err(or_question(error, turn, &confinement).await),
    };
    // Gemini CLI takes a prompt out of its history, with all that came of it, if a model call is
    // cancelled, or the first one fails or has no usable reply. It does not say whether it has.
    let may_have_forgotten = process.is(Kind::Gemini) && talk.mark.is_unanswered;
    if may_have_forgotten {
        talk.mark.told = 0;
    }
    let known = Known {
        role: opener.gives_role()
            || (!may_have_forgotten && talk.mark.role == Some(fingerprint(&turn.system))),
        earlier_turns: talk.mark.role.is_some() && (talk.mark.has_answered || !may_have_forgotten),
        unfinished_work: talk.mark.role.is_some() && !may_have_forgotten,
    };
    let is_new = talk.mark.told == 0 && follow_up.is_none();
    let mut texts = texts(talk, &known, had_begun, follow_up);
    let notes = notes(turn, &std::mem::take(&mut talk.mark.missed), is_new).await?;
    let last = texts.len().saturating_sub(1);
    texts.splice(last..last, notes);
    talk.mark.is_unanswered = true;
    talk.journal.mark(&talk.mark).await?;
    let outcome = Prompt::send(talk, &lease, process, session, texts)
        .finish()
        .await;
    if let Err(Error::Acp(
        AcpError::SignIn { .. } | AcpError::KeyRefused { .. } | AcpError::Silent { .. },
    )) = outcome
    {
        lease.retire();
    }
    match outcome {
        Err(error) => Err(or_question(error, turn, &confinement).await),
        ending => ending,
    }
}

/// A program that fails may have been kept from its provider, or from a file of its own.
async fn or_question(error: Error, turn: &Turn, confinement: &Option<Confinement>) -> Error {
    let Error::Acp(
        AcpError::Ended {
            program,
            output: words,
        }
        | AcpError::Failed {
            program,
            cause: words,
        }
        | AcpError::KeyRefused {
            program,
            cause: words,
        }
        | AcpError::SignIn {
            program,
            how: words,
        },
    ) = &error
    else {
        return error;
    };
    let missed = needs::missed(confinement.as_ref(), words).await;
    ask(turn, program, &missed).err().unwrap_or(error)
}

/// What it has to know of its copy and of the user's answers. `is_new` if it is about to get its brief.
async fn notes(turn: &Turn, missed: &[Reach], is_new: bool) -> Result<Vec<String>> {
    let Some(copy) = &turn.worktree else {
        return Ok(Vec::new());
    };
    let (access, mut notes) = (copy.access(), Vec::new());
    let refused = access
        .refused
        .iter()
        .filter(|it| is_new || missed.contains(it));
    let allowed = missed.iter().filter(|it| access.allowed.contains(it));
    notes.extend(allowed.map(|it| {
        format!("The sandbox kept you from {it}. The user has now allowed it, so try again.")
    }));
    notes.extend(refused.map(|it| {
        format!("The user has refused you {it}. Do without it, or say that you are blocked.")
    }));
    let mut files = copy.withheld_files().await?;
    if is_new && !files.is_empty() {
        let more = files.split_off(files.len().min(NAMED_FILES)).len();
        files.extend((more > 0).then(|| format!("and {more} more")));
        notes.push(format!("{WITHHELD} {}", files.join(", ")));
    }
    Ok(notes)
}

/// What the program's session is sure to hold.
struct Known {
    role: bool,
    earlier_turns: bool,
    unfinished_work: bool,
}

/// What the program has to be told of how its last prompt ended.
fn follow_up(ending: &Ending) -> Option<String> {
    match ending {
        Ending::Answered => None,
        Ending::Refused(tools) => {
            let lines = tools
                .iter()
                .map(|it| format!("- {}: {}\n", it.tool, it.subject));
            Some(format!(
                "{REFUSED}\n{}{GO_ON_WITHOUT}",
                String::from_iter(lines)
            ))
        }
        Ending::Early(calls) => {
            let parts = calls
                .iter()
                .map(|(tool, returned)| format!("\n\n[{}]\n{}", tool.tool_name(), returned.text));
            Some(format!("{LATE}{}", String::from_iter(parts)))
        }
    }
}

/// The brief has a block to itself, so that its first line stays first.
fn texts(
    talk: &Exchange,
    known: &Known,
    had_begun: bool,
    follow_up: Option<String>,
) -> Vec<String> {
    let (journal, mark, turn) = (&talk.journal, &talk.mark, talk.policy.turn);
    let mut texts = Vec::new();
    if !known.role {
        texts.push(format!("Your role:\n\n{}", turn.system));
    }
    if !known.earlier_turns {
        texts.extend(journal.recap());
    }
    if !known.unfinished_work {
        texts.extend(journal.unfinished_work());
    }
    let unanswered = journal.unanswered();
    let untold = unanswered.get(mark.told..).unwrap_or(&unanswered).trim();
    if let Some(follow_up) = follow_up {
        texts.push(follow_up);
    } else if mark.told > 0 {
        texts.push(GO_ON.to_owned());
    } else if had_begun {
        texts.push(BEGUN.to_owned());
    } else if !unanswered.starts_with(&journal.redact(&turn.brief)) {
        texts.push(MESSAGE.to_owned());
    }
    texts.extend((!untold.is_empty()).then(|| untold.to_owned()));
    texts
}

/// A program's own words may hold a key.
fn redacted(mut error: Error, journal: &Journal) -> Error {
    if let Error::Acp(
        AcpError::Ended { output: words, .. }
        | AcpError::Failed { cause: words, .. }
        | AcpError::KeyRefused { cause: words, .. }
        | AcpError::SignIn { how: words, .. },
    ) = &mut error
    {
        *words = journal.redact(words);
    }
    error
}
