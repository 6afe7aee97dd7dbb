//! The calls to a team server that are no orders.

use super::{CALL, Client, signed};
use crate::{
    Error,
    hub::READ_PATIENCE,
    ledger::clock_offset,
    rpc::{read_error, within},
};
use fleet_model::{
    events::{Happening, HistoryPage, HistoryQuery},
    reads::{Read, ReadError},
    search::Search,
};
use fleet_proto::{
    AttendRequest, Chunk, DismissRequest, HistoryReply, HistoryRequest, Scrub, TeamRead, shift_time,
};
use std::{sync::Arc, time::Duration};

fn on_our_clock(mut reply: HistoryReply) -> Vec<Happening> {
    let offset = clock_offset(reply.sent_at);
    for happening in &mut reply.happenings {
        shift_time(&mut happening.at, offset);
        shift_time(&mut happening.noticed_at, offset);
    }
    reply.happenings.into_iter().map(Into::into).collect()
}

impl Client {
    pub(crate) async fn search(&self, wanted: Search) -> Result<Vec<Happening>, Error> {
        let request = signed(fleet_proto::SearchRequest::from(wanted), &self.invitation);
        Ok(on_our_clock(
            within(CALL, self.connection()?.search(request)).await?,
        ))
    }

    pub(crate) async fn attend(&self, is_there: bool) -> Result<(), Error> {
        let request = signed(AttendRequest { is_there }, &self.invitation);
        within(Duration::from_secs(1), self.connection()?.attend(request)).await?;
        Ok(())
    }

    pub(crate) async fn read(&self, home: &str, read: Read) -> Result<Chunk, ReadError> {
        if self.connection().is_err() {
            self.ledger.until_connected(home, READ_PATIENCE).await;
        }
        let request = TeamRead {
            home: home.into(),
            read: Some(read.into()),
        };
        let ask = async {
            within(
                CALL,
                self.connection()?.read(signed(request, &self.invitation)),
            )
            .await
        };
        let mut chunk = ask.await.map_err(read_error)?;
        chunk.scrub();
        Ok(chunk)
    }

    /// `wanted.since` is on our clock, and so are the times that come back.
    pub(crate) async fn history(&self, wanted: HistoryQuery) -> Result<HistoryPage, Error> {
        let ask = async |wanted: HistoryRequest| {
            within(
                CALL,
                self.connection()?.history(signed(wanted, &self.invitation)),
            )
            .await
        };
        let mut reply = ask(wanted.clone().into()).await?;
        let offset = clock_offset(reply.sent_at);
        if offset != 0 {
            let since = wanted.since - offset;
            reply = ask(HistoryQuery { since, ..wanted }.into()).await?;
        }
        Ok(HistoryPage {
            older: reply.older,
            happenings: Arc::new(on_our_clock(reply)),
        })
    }

    pub(crate) async fn upload(
        &self,
        home: &str,
        upload: fleet_proto::Upload,
    ) -> Result<String, Error> {
        let request = fleet_proto::AttachRequest {
            home: home.into(),
            upload: Some(upload),
        };
        let reply = within(
            CALL,
            self.connection()?.attach(signed(request, &self.invitation)),
        )
        .await?;
        Ok(reply.path)
    }

    pub(crate) async fn dismiss(&self, key: &str) -> Result<(), Error> {
        let request = signed(DismissRequest { key: key.into() }, &self.invitation);
        within(CALL, self.connection()?.dismiss(request)).await?;
        self.ledger
            .update_server_dismissed(|keys| keys.push(key.into()));
        Ok(())
    }
}
