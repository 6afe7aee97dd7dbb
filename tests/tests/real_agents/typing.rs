//! Whatever the captain writes, the model gets whole, and nothing takes it for a command.

use crate::{on_every_route, programs::Program, rig::Rig};
use std::fs;

on_every_route!(any_text_arrives_as_text: claude = Claude, codex = Codex, pi = Pi);
on_every_route!(a_draft_is_left_alone: claude = Claude, codex = Codex, pi = Pi);

/// One pixel.
const PICTURE: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/// Each is a text that some agent mistakes or loses, if it is simply typed or pasted.
pub(crate) fn awkward_texts(rig: &Rig) -> Vec<String> {
    use base64::Engine;
    let picture = rig.account.join("shot.png");
    fs::write(
        &picture,
        base64::engine::general_purpose::STANDARD
            .decode(PICTURE)
            .unwrap(),
    )
    .unwrap();
    let second_picture = rig.account.join("other.png");
    fs::copy(&picture, &second_picture).unwrap();
    let words: Vec<String> = (0..1024).map(|number| format!("w{number:06}")).collect();
    let texts = [
        "line one\nline two\n\n!touch ran.txt\nline five",
        &format!("{}.", words.join(" ")),
        "!touch ran.txt && echo first",
        " !touch ran.txt && echo second",
        "/tmp is full",
        "/nosuch thing",
        "#12 is the one",
        "@README.md is out of date",
        "please look at @READ",
        "? what is this",
        "the path ends in \\",
        "first this; then that;",
        "$5 is too much",
        "--key Enter",
        "/quit",
        "浮标 im Büro 👩‍🚀",
        &picture.display().to_string(),
        &second_picture.display().to_string(),
    ];
    texts.map(String::from).into()
}

pub(crate) fn any_text_arrives_as_text(rig: &Rig, program: Program) {
    let (worker, first_mate) = (rig.worker("work", program), rig.first_mate(program));
    for window in [&worker, &first_mate] {
        fs::write(window.folder.join("README.md"), "A file.").unwrap();
    }
    let mut texts = awkward_texts(rig);
    let picture = texts.pop().unwrap();
    for text in texts {
        rig.steer("work", &text).ends(0, "");
        rig.model.hears_once(text.trim());
    }
    rig.message(&format!("See\n{picture}\nand say"))
        .ends(0, "the first mate was told");
    rig.model.hears_once(&picture);
    rig.message("!touch ran.txt && echo third").ends(0, "");
    rig.model.hears_once("!touch ran.txt && echo third");
    rig.steer("work", "exit").ends(0, "");
    rig.model.hears_once("Captain: exit");
    rig.reply_directly("work", "/the second one\\")
        .ends(0, "its key is closed");
    rig.model.hears_once("Captain: /the second one\\");
    assert!(!rig.is_key_open("work"));
    assert!(
        [worker, first_mate]
            .iter()
            .all(|it| !it.folder.join("ran.txt").exists())
    );
}

fn a_draft_is_left_alone(rig: &Rig, program: Program) {
    let worker = rig.worker("work", program);
    worker.draft("half a thought");
    rig.steer("work", "Use staging")
        .ends(1, "has a draft in its composer");
    rig.reply_directly("work", "Use staging")
        .ends(1, "has a draft in its composer");
    rig.world
        .deck(&["end", "reef/work"])
        .ends(1, "has a draft in its composer");
    worker.submit("half a thought");
    rig.model.hears_once("half a thought\n");
    assert!(rig.is_key_open("work") && rig.model.times_heard("Use staging") == 0);

    // A turn that ends in an error has still begun with our words, and leaves a hint behind.
    rig.steer("work", "Now do:fail").ends(0, "");
    worker.see("It failed.");
    rig.steer("work", "Try do:again").ends(0, "sent to");
    rig.model.hears_once("Try do:again");
}
