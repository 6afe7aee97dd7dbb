//! The boundary at which a message from a home or another machine becomes safe to show.

use crate::*;

/// Removes escape sequences, control and bidi characters from every string in a message.
pub trait Scrub {
    fn scrub(&mut self);
}

/// No one-line field is longer than this, whatever a peer sends. It is above what a captain may
/// type.
const LINE_BYTES: usize = 8192;

impl Scrub for String {
    fn scrub(&mut self) {
        self.truncate(self.floor_char_boundary(LINE_BYTES));
        if !self.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            *self = text::line(self);
        }
    }
}

impl<T: Scrub> Scrub for Vec<T> {
    fn scrub(&mut self) {
        self.iter_mut().for_each(T::scrub);
    }
}

impl<T: Scrub> Scrub for Box<T> {
    fn scrub(&mut self) {
        T::scrub(self);
    }
}

impl<T: Scrub> Scrub for Option<T> {
    fn scrub(&mut self) {
        self.iter_mut().for_each(T::scrub);
    }
}

/// Every field is named, so a new one cannot be forgotten: first those that hold one line or other
/// messages, then those that hold no text, then any whose line breaks stay.
macro_rules! scrub {
    ($($message:ident { $($text:ident)* ; $($plain:ident)* $(; $($lines:ident)*)? })*) => {$(
        impl Scrub for $message {
            fn scrub(&mut self) {
                let Self { $($text,)* $($plain: _,)* $($($lines,)*)? } = self;
                $($text.scrub();)*
                $($(*$lines = text::lines($lines);)*)?
            }
        }
    )*};
}

scrub! {
    Report { bearings tasks failure behind warnings revision real_path supervisor others agents changes;
             sent_at away filling lapsed backlog_at unreachable from_backlog inbox_stamp
             has_unread_logs has_unseen_agents has_unlisted_panes vitals }
    Bearings { in_flight calls gates landed cuts warnings mates pulls mirrored earlier_landed;
               lists_all_landed }
    Mirrored { mate; as_of tasks_left_out }
    Cut { section; shown total }
    Row { id owner title detail state kind blocked_by artifact repo worktree digest card_stamp hold
          recorded_pull;
          opened_at is_unconfirmed }
    Task { id harness model effort kind mode worktree pr events open
           herdr_session herdr_pane pane pull core_terminal;
           started_at event_at times_done times_failed }
    Pull { url head state review; checks_passed checks_failed checks_pending }
    Event { verb key note mark; at may_be_older is_unusual is_routed }
    Pane { session id terminal status agent title workspace tab cwd foreground_cwd;
           since since_exact }
    Hello { version machine_secret homes; read_only protocol }
    SharedHome { label root home mate parent; }
    DecisionCard { kind repo title about decide detail options recommend freeform_hint close digest
                   stamp;
                   allow_freeform }
    Choice { value label hint; }
    Check { name detail fix; ok }
    Outcome { text; verdict woke_owner not_tried queued typing hindrance }
    Member { name role homes; protocol }
    Roster { ids notices dismissed; first_mate_secs wake_owner }
    HomeState { id label host path problem report mate parent agent_version route machine
                read_only answered unread_mates;
                via link last_seen live round_trip_ms controls may_sleep current_at
                carrier agent_broken agent_mismatch sighted_at asked_since }
    Note { receipt; acknowledged; reply }
    Hold { why fault receipts until; standing since_exact recheck round; reason body }
    Chunk { cursor card checks notes entries earlier why_screen usage quotas listing;
            is_start has_more can_reconcile patches; text }
    Activity { task harness dialog halt reply_mark;
               doing since since_exact spent context_tokens context_window replied_at says_when_it_waits }
    Dialog { question options digest mark; kind is_multiple takes_text; about }
    DialogOption { label hint; is_lasting }
    Halt { account; cause until goes_on }
    Entry { label; role at; text }
    TaskUsage { task; quarters is_costed context_tokens context_window }
    // Paths and patches are bytes, which whoever shows them must first make into text.
    Listing { change commits files; is_since }
    Change { task base head pull_head branch; commits files deleted_files added removed dirty }
    Commit { id subject; }
    ChangedFile { status old_mode mode blobs; path old_path added removed is_binary }
    Quota { harness; window_minutes used_percent resets_at noted_at }
}
