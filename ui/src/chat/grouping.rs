//! Which messages are shown together, and which not at all.

use convene_protocol::{Error, Message, MessageBody, Notice, TurnKind};

/// A reply that was all object has nothing to show.
pub fn is_blank(message: &Message) -> bool {
    matches!(&message.body, MessageBody::Reply { text, tools, .. } if text.trim().is_empty() && tools.is_empty())
}

pub fn is_opinion(message: &Message) -> bool {
    matches!(
        &message.body,
        MessageBody::Reply {
            kind: TurnKind::Discuss,
            ..
        }
    )
}

/// Whether it can come between two opinions of one round.
pub fn is_in_round(message: &Message) -> bool {
    is_opinion(message)
        || matches!(
            message.body,
            MessageBody::Failure { .. } | MessageBody::Warning { .. } | MessageBody::Aside { .. }
        )
}

pub fn cause(message: &Message) -> Option<&Error> {
    match &message.body {
        MessageBody::Failure { error, .. } => Some(error),
        _ => None,
    }
}

/// Whether it can come between the failures of one try.
pub fn is_in_try(message: &Message) -> bool {
    is_in_round(message)
        || matches!(
            message.body,
            MessageBody::Proposal { .. }
                | MessageBody::View { .. }
                | MessageBody::Notice {
                    notice: Notice::Pausing
                }
        )
}

/// The failures with this one's cause, among its `neighbours` on one side, nearest first. A task's
/// failure that is not its provider's has a card of its own, and stands alone.
pub fn alike<'a>(
    failure: &'a Message,
    neighbours: impl Iterator<Item = &'a Message>,
) -> impl Iterator<Item = &'a Message> {
    let is_shared = |it: &Message| matches!(&it.body, MessageBody::Failure { task, error, .. } if task.is_none() || error.is_providers());
    neighbours
        .take_while(move |it| is_shared(failure) && it.run == failure.run && is_in_try(it))
        .filter(move |it| is_shared(it) && cause(it) == cause(failure))
}
