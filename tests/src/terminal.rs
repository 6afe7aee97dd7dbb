//! The deck on a real pseudo-terminal, with an emulator that keeps its screen.

use crate::{PATIENCE, Process, World, program, within};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use std::{
    io::{Read, Write},
    sync::{Arc, Condvar, Mutex},
    time::Instant,
};

struct Seen {
    parser: vt100::Parser,
    bytes: Vec<u8>,
    at: Instant,
}

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    seen: Arc<(Mutex<Seen>, Condvar)>,
    _master: Box<dyn MasterPty + Send>,
}

impl Terminal {
    pub fn open(world: &World, arguments: &[&str], cols: u16, rows: u16) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
        let mut command = CommandBuilder::new(program("deck"));
        command.args(arguments);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        world
            .env
            .iter()
            .for_each(|(name, value)| command.env(name, value.clone()));
        let child = pair.slave.spawn_command(command).unwrap();
        let seen = Arc::new((
            Mutex::new(Seen {
                parser: vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0),
                bytes: Vec::new(),
                at: Instant::now(),
            }),
            Condvar::new(),
        ));
        let (mut output, sink) = (pair.master.try_clone_reader().unwrap(), seen.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(count @ 1..) = output.read(&mut buffer) {
                let mut seen = sink.0.lock().unwrap();
                seen.at = Instant::now();
                seen.parser.process(&buffer[..count]);
                seen.bytes.extend(&buffer[..count]);
                sink.1.notify_all();
            }
        });
        Self {
            child,
            keys: pair.master.take_writer().unwrap(),
            seen,
            _master: pair.master,
        }
    }

    pub fn process(&self) -> Process {
        Process(self.child.process_id().unwrap())
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// `button` is as the SGR protocol has it: 0 left, 2 right, 65 the wheel down.
    pub fn mouse(&mut self, button: u8, on: &str) -> &mut Self {
        // A frame may arrive in pieces.
        let mut screen = String::new();
        within(PATIENCE, || {
            std::mem::replace(&mut screen, self.see(on).screen()) == screen
        });
        let (row, line) = screen
            .lines()
            .enumerate()
            .find(|(_, line)| line.contains(on))
            .unwrap();
        let column = line[..line.find(on).unwrap()].chars().count();
        self.press(&format!("\x1b[<{button};{};{}M", column + 1, row + 1))
    }

    fn text(seen: &Seen) -> String {
        seen.parser
            .screen()
            .rows(0, u16::MAX)
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub fn screen(&self) -> String {
        Self::text(&self.seen.0.lock().unwrap())
    }

    /// All that it has written since the last call, escape sequences included.
    pub fn take_bytes(&self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.seen.0.lock().unwrap().bytes)).into()
    }

    /// Returns when the output that made it so was read.
    #[track_caller]
    pub fn until(&self, what: &str, wanted: impl Fn(&str) -> bool) -> Instant {
        let (seen, wait) = self
            .seen
            .1
            .wait_timeout_while(self.seen.0.lock().unwrap(), PATIENCE, |seen| {
                !wanted(&Self::text(seen))
            })
            .unwrap();
        let (at, screen) = (seen.at, Self::text(&seen));
        drop(seen);
        assert!(
            !wait.timed_out(),
            "the screen never showed {what}:\n{screen}"
        );
        at
    }

    #[track_caller]
    pub fn see(&mut self, words: &str) -> &mut Self {
        self.until(words, |screen| screen.contains(words));
        self
    }

    /// Waits for a whole frame without these words. A frame's last row is drawn last.
    #[track_caller]
    pub fn see_no(&mut self, words: &str) -> &mut Self {
        self.until(&format!("an end to {words}"), |screen| {
            let is_drawn = screen
                .rsplit('\n')
                .next()
                .is_some_and(|row| !row.trim().is_empty());
            is_drawn && !screen.contains(words)
        });
        self
    }

    /// Waits for it to exit and to leave the terminal as it found it.
    #[track_caller]
    pub fn exit_code(&mut self) -> u32 {
        assert!(
            within(PATIENCE, || self.child.try_wait().unwrap().is_some()),
            "it never ended:\n{}",
            self.screen()
        );
        crate::eventually("the terminal is clean", || {
            let seen = self.seen.0.lock().unwrap();
            let screen = seen.parser.screen();
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && !screen.bracketed_paste()
                && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        });
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|ended| ended.is_none()) {
            let _ = (self.child.kill(), self.child.wait());
        }
    }
}
