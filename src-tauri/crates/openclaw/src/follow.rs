//! Stays with a run until it has ended, for as long as one connection lasts.

use convene_agent::{Host, Journal, Policy, Turn};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::{
    approvals,
    ending::{Ending, Outcome},
    error::{ClientError, ClientResult},
    link::{Frames, Link},
    run::GatewayRun,
    session::{Activity, PAUSE, RESUMING},
    transcript::Transcript,
    watch::Watch,
};

/// Milliseconds between two looks at a session. A run that ends cuts the wait short.
const WAIT: u64 = 3000;

/// The connections of a turn.
pub struct Links {
    pub link: Link,
    pub events: Frames,
    /// For a turn that writes.
    pub admin: Option<(Link, Frames)>,
}

pub struct Follower<'a> {
    pub run: &'a GatewayRun,
    pub journal: &'a Journal<'a>,
    pub turn: &'a Turn,
    pub host: &'a dyn Host,
    pub unconfined_commands: bool,
}

impl Follower<'_> {
    /// `is_new` says that the run is yet to be sent.
    pub async fn follow(
        &self,
        links: &mut Links,
        watch: &mut Watch<'_>,
        is_new: bool,
    ) -> ClientResult<Ending> {
        let policy = Policy {
            turn: self.turn,
            host: self.host,
            unconfined_commands: self.unconfined_commands,
            is_sandboxed: false,
        };
        let approving = async {
            match &mut links.admin {
                Some(admin) => approvals::answer_all(admin, self.run, &policy).await,
                None => std::future::pending().await,
            }
        };
        let ending = async {
            if is_new && let Some(ending) = self.send(&links.link).await? {
                return Ok(ending);
            }
            self.recover(&links.link)
                .await
                .map_err(|fault| match fault {
                    // A gateway that is going down must not cost us a run that it will go on with.
                    ClientError::Refused(refusal) if refusal.is_unavailable() => {
                        ClientError::NotReady(refusal.message().to_owned())
                    }
                    fault => fault,
                })
        };
        tokio::pin!(approving, ending);
        loop {
            tokio::select! {
                // Events come first, so that none of the run's is left when it ends.
                biased;
                Ok(event) = links.events.next() => {
                    let payload = &event["payload"];
                    if event["event"] == "agent" && self.run.owns(payload, &links.link) {
                        watch.see(payload, |text| self.journal.redact(text));
                    }
                }
                ending = &mut ending => return ending,
                Err(fault) = &mut approving => return Err(fault),
            }
        }
    }

    /// `None` where only the session can tell what became of the run.
    async fn send(&self, link: &Link) -> ClientResult<Option<Ending>> {
        let mut responses = link.request("agent", self.run.request(self.turn, self.journal));
        let mut response = responses.next().await?;
        if response["payload"]["status"] == "accepted" {
            response = responses.next().await?;
        } else if response["ok"] != true && response["payload"].is_null() {
            return match ClientError::of_response(&response) {
                ClientError::Refused(refusal) => Ok(Some(Ending::refused(refusal))),
                fault => Err(fault),
            };
        }
        Ok(Ending::of_response(&response))
    }

    /// The answer that `agent.wait` gives is clipped, and it says the same of a run that is queued,
    /// forgotten or unknown. So the session says when the run is over, and its history what came of it.
    async fn recover(&self, link: &Link) -> ClientResult<Ending> {
        let mut deadline = Instant::now() + RESUMING;
        loop {
            let may_resume = Instant::now() < deadline;
            match self.run.session.activity(link).await? {
                Activity::Running => deadline = Instant::now() + RESUMING,
                Activity::Suspended if may_resume => {}
                Activity::Suspended | Activity::Idle => {
                    if let Some(ending) = self.conclude(link, may_resume).await? {
                        return Ok(ending);
                    }
                }
            }
            self.wait(link, WAIT).await?;
            sleep(PAUSE).await;
        }
    }

    /// `None` where the run turns out not to be over.
    async fn conclude(&self, link: &Link, may_resume: bool) -> ClientResult<Option<Ending>> {
        let verdict = self.wait(link, 1).await?;
        let transcript = Transcript::read(link, self.run).await?;
        let has_ended = !verdict["endedAt"].is_null();
        if transcript.is_empty() && !has_ended && self.run.can_be_repeated(link) {
            self.host.may_call().await?;
            return self.send(link).await;
        }
        let ending = transcript.ending(link, self.run, &verdict).await?;
        let goes_on = ending.outcome == Outcome::Interrupted
            && (may_resume && verdict["stopReason"] == "restart"
                || self.run.session.activity(link).await? == Activity::Running);
        Ok((!goes_on).then_some(ending))
    }

    async fn wait(&self, link: &Link, milliseconds: u64) -> ClientResult<Value> {
        let params = json!({ "runId": self.run.key, "timeoutMs": milliseconds });
        link.call("agent.wait", params).await
    }
}
