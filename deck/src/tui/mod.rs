//! The board's loop: input and news go to the [`App`], which is drawn once for each burst.

mod actions;
mod app;
mod away;
mod clock;
mod closing;
mod dialogs;
mod draw;
mod editor;
mod effects;
mod feed;
mod grid;
mod input;
mod keeper;
mod keys;
mod layout;
mod marks;
mod memory;
mod needs_list;
mod outside_editor;
mod overview;
mod sent;
mod sidebar;
#[cfg(test)]
mod tests;

use crate::session::Session;
use anyhow::Result;
use app::App;
use clock::Clock;
use crossterm::{event, execute};
use effects::{Effect, Jobs, Reply};
use feed::Feed;
use fleet_model::needs::Turn;
use futures_util::{FutureExt, StreamExt};
use sidebar::Sidebar;
use std::{io, sync::Arc, task::Poll};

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

/// What the loop was woken by.
enum Cause {
    Input(event::Event),
    Reply(Reply),
    Tick,
    Feed(feed::News),
}

pub(crate) async fn run(session: Session, tab: Option<String>) -> Result<()> {
    let mut stop = std::pin::pin!(edge_agent::stop_signal());
    let session = Arc::new(session);
    let (memory, mut keeper) = keeper::Keeper::start(&session.settings);
    let mut app = App::new(&session.settings, memory, fleet_proto::now());
    app.zone = jiff::tz::TimeZone::system();
    app.sample = std::env::var_os(crate::demo::FLAG).is_some();
    app.colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut feed = Feed::new(session.fleet.boards());
    feed.catch_up(&mut app);
    if tab.is_some() {
        app.show_tab(tab);
    }
    let mut screen = Screen::enter()?;
    let (mut events, mut jobs) = (event::EventStream::new(), Jobs::default());
    let sidebar = Sidebar::start();
    let mut clock = Clock::new();
    let (mut drawn, mut attended_at) = (Ok(()), 0);
    while !app.quit && drawn.is_ok() {
        let frame = screen.0.draw(|frame| draw::draw(&mut app, frame));
        drawn = frame.map(|frame| clock.note_frame(frame.buffer, app.notice.is_some()));
        app.note_drawn_calls();
        app.follow_what_is_in_sight();
        start_effects(&mut app, &session, &mut jobs);
        keeper.keep(&mut app.memory);
        if let Some(sidebar) = &sidebar {
            sidebar.show(app.needs.count(Turn::Captain));
        }
        let cause = tokio::select! {
            biased;
            () = &mut stop => break,
            event = events.next() => match event {
                Some(Ok(event)) => Cause::Input(event),
                _ => break,
            },
            Some(Ok(reply)) = jobs.writes.join_next() => Cause::Reply(reply),
            Some(Ok(reply)) = jobs.others.join_next() => Cause::Reply(reply),
            () = clock.tick() => Cause::Tick,
            news = feed.next() => Cause::Feed(news),
        };
        app.now = fleet_proto::now();
        match cause {
            Cause::Input(event) => {
                let is_a_person = event.is_key() || event.is_paste() || event.is_mouse();
                if is_a_person && app.now - attended_at >= fleet_engine::AT_A_BOARD_SECS / 4 {
                    attended_at = app.now;
                    app.effects.push(Effect::Attend);
                }

                app.handle(event);
                while let Some(event) = next_if_ready(&mut events).await {
                    app.handle(event);
                }
            }
            Cause::Reply(reply) => {
                // A receipt is on the board before it is returned, so its need does not flash back.
                if matches!(reply, Reply::Receipt(..)) {
                    feed.catch_up(&mut app);
                }
                app.take_reply(reply);
            }
            Cause::Tick => {
                app.tick();
                feed.keep_up_with_time(&mut app);
            }
            Cause::Feed(news) => feed.take(news, &mut app),
        }
        if std::mem::take(&mut app.wants_editor) {
            drop((screen, events));
            outside_editor::edit_dialog(&mut app).await;
            (screen, events) = (Screen::enter()?, event::EventStream::new());
        }
    }
    drop((screen, events));
    closing::finish_writes(&mut app, &session, &mut jobs, &mut feed).await;
    if attended_at > 0 {
        let _ = session.fleet.attend(false).await;
    }
    session.stop_keeping_watch().await;
    app.now = fleet_proto::now();
    app.note_look();
    session.engine.save();
    keeper.finish(&mut app.memory).await;
    if let Some(sidebar) = sidebar {
        sidebar.clear().await;
    }
    Ok(drawn?)
}

fn start_effects(app: &mut App, session: &Arc<Session>, jobs: &mut Jobs) {
    for effect in std::mem::take(&mut app.effects) {
        effects::start(effect, session, jobs);
    }
}

/// It polls with the task's own waker, as the stream keeps the one with which it last found
/// nothing.
async fn next_if_ready(events: &mut event::EventStream) -> Option<event::Event> {
    let polled = std::future::poll_fn(|cx| Poll::Ready(events.next().poll_unpin(cx))).await;
    match polled {
        Poll::Ready(Some(Ok(event))) => Some(event),
        _ => None,
    }
}
