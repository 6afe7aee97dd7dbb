//! Carries out one write in a home. Every route to a home ends here.

use crate::{attachments, speech};
use firstmate::Home;
use fleet_model::{Refusal, verbs};
use fleet_proto::{Action, Outcome, act_request::Request, action::What};

/// A write that has stalled is waited for, as it may yet happen.
pub async fn act(home: &Home, request: Request, receipt: &str) -> Outcome {
    let (home, receipt) = (home.for_the_captain(), receipt.to_owned());
    let lane = home.lane();
    let work = async move { write(&home, request, &receipt).await };
    lane.run(work, |_| {}).await
}

async fn write(home: &Home, request: Request, receipt: &str) -> Outcome {
    if let Err(error) = home.check() {
        return Outcome::not_tried(error);
    }
    if !fleet_proto::is_safe_id(receipt) {
        return Outcome::refused("the request has no receipt");
    }
    match request {
        Request::Action(action) => carry_out(home, action, receipt).await,
        Request::Note(words) if is_plain(&words) => home.leave_note(&words, receipt).await,
        Request::Tell(tell) if is_plain(&tell.text) => speech::tell(home, &tell, receipt).await,
        Request::Note(_) | Request::Tell(_) => Outcome::refused(NOT_PLAIN),
        Request::Upload(upload) if home.dir().is_some() => attachments::store(&upload),
        Request::Upload(_) => {
            Outcome::refused("no file can be sent through fm-on.sh; run `deck agent install`")
        }
    }
}

const NOT_PLAIN: &str = "its text is empty, or holds a control character";

fn is_plain(words: &str) -> bool {
    !words.trim().is_empty() && !words.contains(|c: char| c.is_control() && c != '\n')
}

async fn carry_out(home: &Home, action: Action, receipt: &str) -> Outcome {
    let checked = verbs::Action::as_sent(action.clone()).and_then(|action| action.check());
    let (Ok(()), task, Some(what)) = (&checked, &action.task, &action.what) else {
        return Outcome::refused(checked.err().unwrap_or(Refusal::UnknownAction));
    };
    if matches!(what, What::Relaunch(_) | What::End(_))
        && let Err(refusal) = speech::check_takes_exit_command(home, task).await
    {
        return refusal;
    }
    match what {
        What::Answer(answer) => home.answer(task, answer, receipt).await,
        What::Reconcile(request) => home.reconcile(task, request, receipt).await,
        What::Defer(defer) => home.defer(task, defer).await,
        What::Steer(words) => speech::to_worker(home, task, words, "", receipt).await,
        What::Reply(reply) if reply.direct => {
            speech::to_worker(home, task, &reply.text, &reply.key, receipt).await
        }
        What::Choose(choice) => {
            agents::choose(home, agents::Target::named(task, &choice.pane), choice).await
        }
        What::Resume(resume) => speech::resume(home, resume, receipt).await,
        What::Interrupt(_) => home.interrupt(task).await,
        What::Relaunch(relaunch) => home.relaunch(task, relaunch).await,
        What::End(_) => home.end(task).await,
        What::Message(_) | What::Reply(_) | What::Approve(_) | What::Revise(_) => {
            Outcome::refused("words for a first mate come as a note or a Tell")
        }
        What::TellAgain(_) | What::Withdraw(_) | What::SendNow(_) => {
            Outcome::refused("a host keeps no receipts")
        }
    }
}
