//! Compiles the .proto files in pure Rust, so that building needs no protoc.

use prost::Message;
use std::{env, error::Error, fs, path::Path};

/// What a host says of a home, which the cache keeps and commands print.
const AS_JSON: &str = "HomeState Report Bearings Mirrored Cut Row Hold Task Pull Event Pane \
                       SharedHome DecisionCard Choice Activity Dialog DialogOption Halt Spending Vitals Change";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=fleetdeck");
    let files = protox::compile(
        ["fleetdeck/v1/agent.proto", "fleetdeck/v1/team.proto"],
        ["."],
    )?;
    fs::write(
        Path::new(&env::var("OUT_DIR")?).join("descriptor.bin"),
        files.encode_to_vec(),
    )?;
    let has_transport = env::var_os("CARGO_FEATURE_TRANSPORT").is_some();
    let builder = tonic_prost_build::configure()
        .build_client(has_transport)
        .build_server(has_transport)
        .build_transport(false)
        .codec_path("crate::codec::LeanCodec")
        // Most rows and tasks have none, and need not keep room for one.
        .boxed(".fleetdeck.v1.Row.hold")
        .boxed(".fleetdeck.v1.Task.pane")
        .boxed(".fleetdeck.v1.Task.pull")
        .boxed(".fleetdeck.v1.Chunk.listing")
        .boxed(".fleetdeck.v1.Activity.dialog")
        .boxed(".fleetdeck.v1.Activity.halt");
    let as_json = "#[derive(serde::Serialize, serde::Deserialize)] #[serde(default)]";
    let builder = AS_JSON.split(' ').fold(builder, |builder, message| {
        builder.message_attribute(format!("fleetdeck.v1.{message}"), as_json)
    });
    builder.compile_fds(files)?;
    Ok(())
}
