//! This browser's notifications, and this person's paired browsers.

use super::{Content, Scene, pieces};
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
            p.hint { "Paired as " (member.grant.name) ". Role: " (member.grant.role.word()) "." }
            p.links {
                a href="/wall" { "Open the wall view" }
            }
            h2 { "Notifications on this browser" }
            (notifications(&member.device, &site.pusher.public_key()))
            h2 { "Your browsers" }
            div { button data-more="/devices/link" data-method="POST" { "Pair another" } }
            (regions.add("devices", Manner::Steady, own.map(|it| device(scene, it))))
            @let problem = pieces::problem(&member.device.push.problem);
            (regions.one("push-problem", Manner::Spoken, problem))
        }
    };
    Content::new("Settings", markup)
}

/// `push.js` finds out what this browser can do, and says so.
fn notifications(device: &Device, public_key: &str) -> Markup {
    let push = &device.push;
    html! {
        form #push.stack data-key=(public_key) data-on[push.subscription.is_some()] {
            .buttons {
                button.primary type="button" name="switch" disabled { "Turn on" }
                button type="button" name="test" disabled { "Send a test" }
            }
            p.note role="status" { "Finding out whether this browser takes push…" }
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
        form.device method="post" action={ "/devices/" (device.id) "/revoke" } data-send data-next="/settings" {
            p {
                strong { (device.name) }
                " "
                small { (device.id) " · " (seen) }
            }
            button aria-label={ "Revoke " (device.name) } { "Revoke" }
            p.problem role="alert" {}
        }
    };
    Item::new(&device.id, markup)
}
