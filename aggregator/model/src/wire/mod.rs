//! Between the model's types and the protocol's messages. What comes in is cleaned here.

mod actions;
mod history;
mod reads;
mod receipts;

fn line(mut text: String) -> String {
    fleet_proto::Scrub::scrub(&mut text);
    text
}
