//! Protobuf for tonic, with small buffers. Each home has a stream of its own, and tonic's default
//! buffers would take half as much memory as the home's cards.

use prost::Message;
use std::marker::PhantomData;
use tonic::codec::{BufferSettings, Codec};
use tonic_prost::{ProstCodec, ProstDecoder, ProstEncoder};

/// A buffer grows from this to fit its stream's messages.
const FIRST_BYTES: usize = 512;
/// Waiting messages are sent together, up to this much.
const BATCH_BYTES: usize = 32 << 10;

pub(crate) struct LeanCodec<Sent, Received>(PhantomData<(Sent, Received)>);

impl<Sent, Received> Default for LeanCodec<Sent, Received> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<Sent, Received> Codec for LeanCodec<Sent, Received>
where
    Sent: Message + Send + 'static,
    Received: Message + Default + Send + 'static,
{
    type Encode = Sent;
    type Decode = Received;
    type Encoder = ProstEncoder<Sent>;
    type Decoder = ProstDecoder<Received>;

    fn encoder(&mut self) -> Self::Encoder {
        ProstCodec::<Sent, Received>::raw_encoder(BufferSettings::new(FIRST_BYTES, BATCH_BYTES))
    }

    fn decoder(&mut self) -> Self::Decoder {
        ProstCodec::<Sent, Received>::raw_decoder(BufferSettings::new(FIRST_BYTES, BATCH_BYTES))
    }
}
