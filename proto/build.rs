//! Compiles the .proto files in pure Rust, so that building needs no protoc.

use prost::Message;
use std::{env, error::Error, fs, path::Path};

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
    tonic_prost_build::configure()
        .build_client(has_transport)
        .build_server(has_transport)
        .build_transport(false)
        .codec_path("crate::codec::LeanCodec")
        // Most rows and tasks have none, and need not keep room for one.
        .boxed(".fleetdeck.v1.Row.hold")
        .boxed(".fleetdeck.v1.Task.pull")
        .type_attribute(".", "#[derive(serde::Serialize, serde::Deserialize)]")
        .message_attribute(".", "#[serde(default)]")
        .enum_attribute(".", "#[serde(rename_all = \"snake_case\")]")
        .compile_fds(files)?;
    Ok(())
}
