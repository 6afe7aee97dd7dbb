//! This browser's notifications, and this person's paired browsers.

use super::{Content, Scene, forms::Form, pieces};
use crate::{
    devices::Device,
    page::{Item, Manner, Regions},
    push::Preferences,
};
use fleet_model::words;
use maud::{Markup, html};

pub(super) fn page(scene: Scene, regions: &mut Regions) -> Content {
    let (site, member) = (&scene.visitor.site, &scene.visitor.member);
    let roll = site.roll.borrow().clone();
    let own = roll
        .iter()
        .map(|it| &it.device)
        .filter(|it| it.token == member.device.token);
    let markup = html! {
        article.stack {
            h1 { "Settings" }
            p.hint { "Paired as " (member.grant.name) ". Role: " (member.grant.role.word()) "."
                @if member.grant.is_limited() {
                    " You see only these homes: " (member.grant.homes.join(", ")) "."
                }
                }
            p.links {
                a href="/wall" { "Open the wall view" }
            }
            h2 { "Notifications on this browser" }
            (regions.one("push-state", Manner::Spoken, push_state(&member.device.push)))
            (notifications(&member.device.push))
            h2 { "Your browsers" }
            div { button data-more="/devices/link" data-method="POST" { "Pair another" } }
            (regions.add("devices", Manner::Steady, own.map(|it| device(scene, it))))
            }
    };
    Content::new("Settings", markup)
}

fn push_state(push: &Preferences) -> Markup {
    html! {
        .stack {
            p { "Push is " @if push.subscription.is_some() { "on." } @else { "off." } }
            (pieces::problem(&push.problem))
        }
    }
}

/// Nothing while push works, or is off on purpose.
pub(super) fn push_trouble(scene: Scene) -> Markup {
    let problem = &scene.visitor.member.device.push.problem;
    html! {
        @if !problem.is_empty() {
            p.problem.spaced {
                "Notices do not reach this device: " (problem) ". " a href="/settings" { "Settings" }
            }
        }
    }
}

/// `push.js` finds out what this browser can do, and says so.
fn notifications(push: &Preferences) -> Markup {
    html! {
        form #push.stack {
            .buttons {
                button.primary type="button" name="switch" disabled { "Turn on" }
                button type="button" name="test" disabled { "Send a test" }
            }
            p #push-result.note role="status" {}
            fieldset.pairs {
                legend { "Tell me of" }
                @for topic in Preferences::topics() {
                    label.tick {
                        input
                            type="checkbox"
                            name="kind"
                            value=(topic.word())
                            checked[push.wants(topic)];
                        (words::notice_heading(topic))
                    }
                }
            }
            fieldset.pairs {
                legend { "Quiet hours, by this device's clock" }
                label {
                    "From"
                    input type="time" name="quiet_from" value=(push.quiet_from);
                }
                label {
                    "Until"
                    input type="time" name="quiet_until" value=(push.quiet_until);
                }
            }
        }
    }
}

fn device(scene: Scene, device: &Device) -> Item {
    let seen = match device.id == scene.visitor.member.device.id {
        true => "this browser".into(),
        false => format!(
            "last seen {} ago",
            words::since(device.looked_at.max(device.paired_at), scene.view.now)
        ),
    };
    let markup = html! {
        details {
            summary { (device.name) " " small { (device.id) " · " (seen) } }
            (Form::to(format!("/devices/{}/revoke", device.id)).then("/settings").around(html! {
                p.hint { "It is unpaired at once, and loses its drafts." }
                button { "Revoke " (device.name) }
            }))
        }
    };
    Item::new(&device.id, markup)
}
