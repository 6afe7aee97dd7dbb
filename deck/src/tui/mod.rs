//! The board's loop: input and news go to the [`App`], which is drawn once for each burst.

mod app;
mod commands;
mod dialogs;
mod draw;
mod effects;
mod grid;
mod input;
mod keys;
mod memory;
#[cfg(test)]
mod tests;

use crate::session::Session;
use anyhow::Result;
use app::App;
use crossterm::{event, execute};
use futures_util::{FutureExt, StreamExt};
use std::{io, sync::Arc, time::Duration};
use tokio::task::JoinSet;

/// Puts the terminal back as it was, on any way out.
struct Screen(ratatui::DefaultTerminal);

fn release_input() {
    let _ = execute!(
        io::stdout(),
        event::DisableMouseCapture,
        event::DisableBracketedPaste,
        crossterm::cursor::Show
    );
}

impl Screen {
    fn enter() -> io::Result<Self> {
        let screen = Self(ratatui::try_init()?);
        let restore = std::panic::take_hook();
        // A board whose collector has died would go on showing old cards as current.
        std::panic::set_hook(Box::new(move |panic| {
            release_input();
            restore(panic);
            std::process::exit(101);
        }));
        execute!(
            io::stdout(),
            event::EnableMouseCapture,
            event::EnableBracketedPaste
        )?;
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        release_input();
        let _ = ratatui::try_restore();
    }
}

pub(crate) async fn run(session: Session, tab: Option<String>) -> Result<()> {
    let mut stop = std::pin::pin!(edge_agent::stop_signal());
    let session = Arc::new(session);
    let (memory, keeper) = memory::Keeper::start(&session.settings);
    let mut app = App::new(&session.settings, memory, fleet_proto::now());
    app.sample = std::env::var_os(crate::demo::FLAG).is_some();
    app.colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut boards = session.fleet.boards();
    app.set_board(boards.borrow_and_update().clone());
    if tab.is_some() {
        app.show_tab(tab);
    }
    let mut screen = Screen::enter()?;
    let (mut events, mut jobs) = (event::EventStream::new(), JoinSet::new());
    let mut clock = tokio::time::interval(Duration::from_secs(1));
    clock.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    while !app.quit {
        app.now = fleet_proto::now();
        screen.0.draw(|frame| draw::draw(&mut app, frame))?;
        for effect in std::mem::take(&mut app.effects) {
            effects::start(effect, &session, &mut jobs);
        }
        keeper.keep(&mut app.memory);
        tokio::select! {
            biased;
            () = &mut stop => break,
            event = events.next() => {
                let Some(Ok(event)) = event else { break };
                app.handle(event);
                // A real waker, as the stream keeps the one with which it last found nothing.
                while let std::task::Poll::Ready(Some(Ok(event))) = std::future::poll_fn(|cx| std::task::Poll::Ready(events.next().poll_unpin(cx))).await {
                    app.handle(event);
                }
            }
            Some(Ok(reply)) = jobs.join_next() => app.take_reply(reply),
            _ = clock.tick() => app.tick(),
            Ok(()) = boards.changed() => {}
        }
        if let Some(board) =
            Some(boards.borrow_and_update().clone()).filter(|board| !Arc::ptr_eq(board, &app.board))
        {
            app.set_board(board);
        }
    }
    drop(screen);
    session.fleet.save();
    keeper.finish(&mut app.memory).await;
    Ok(())
}
