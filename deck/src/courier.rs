//! `deck courier`: carries on what waits while no board does. `fleet_engine::courier` starts it.

use crate::{
    exit::{Exit, say},
    session::Session,
};
use anyhow::Result;
use fleet_engine::{Duty, Settings, courier::Post};
use tokio::io;

pub(crate) async fn run(settings: Settings) -> Result<Exit> {
    let _ = rustix::process::setsid();
    // Its parent may be dead already.
    let _ = say("");
    io::copy(&mut io::stdin(), &mut io::sink()).await?;
    let Some(post) = Post::take(&settings).await? else {
        return Ok(Exit::Done);
    };
    if post.stand_by().await {
        let session = Session::open(settings, Duty::Deliver).await?;
        post.until_delivered(session.engine.door()).await;
        if post.is_abandoned() {
            // Saving the cache would partly undo the removal of its folders.
            std::process::exit(Exit::Done as i32);
        }
    }
    Ok(Exit::Done)
}
