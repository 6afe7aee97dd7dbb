//! What a first mate is told of an action.

use super::join;
use fleet_proto::{Receipt, action::What, text};

/// It does not repeat the note, so the first mate acts on that once.
pub const INBOX_REMINDER: &str =
    "A note from the captain waits in your inbox. Read it, and acknowledge it.";

pub fn for_first_mate(receipt: &Receipt) -> String {
    let (task, said) = (&receipt.action().task, receipt.action().words());
    let quoted = text::brief(said, 300);
    match &receipt.action().what {
        Some(What::Answer(answer)) => {
            let effect = if answer.release {
                "Its hold is released, so its work can go on"
            } else {
                "The task is completed"
            };
            format!(
                "The captain has answered {task}: \"{quoted}\". {effect}. Read the answer in your \
                 backlog, and act on it."
            )
        }
        Some(What::Reconcile(_)) => join(
            [
                &format!("The captain asks you to check whether {task} still needs a decision."),
                said,
            ],
            " ",
        ),
        Some(What::Defer(defer)) if defer.until.is_empty() => {
            format!("The captain has taken up the call {task} again. It is not answered yet.")
        }
        Some(What::Defer(defer)) => {
            format!(
                "The captain has put off the call {task} until {}. It is not answered.",
                defer.until
            )
        }
        Some(What::Reply(reply)) => {
            let name = match reply.key.as_str() {
                "" => task.clone(),
                key => format!("{task} [key={key}]"),
            };
            if reply.direct {
                format!(
                    "The captain has replied to {name} directly, and that key is closed: \
                     \"{quoted}\""
                )
            } else {
                format!("The captain replies to {name}. Pass this on, and close its key: {said}")
            }
        }
        Some(What::Approve(approve)) => {
            let what = match (approve.url.as_str(), approve.head.as_str()) {
                ("", _) => "its branch".to_owned(),
                (url, "") => url.to_owned(),
                (url, head) => format!("{url} at head {head}"),
            };
            format!(
                "The captain approves the merge of {task}: {what}. Check it again, and merge it \
                 if it is unchanged and green."
            )
        }
        _ => said.to_owned(),
    }
}
