//! Generates the messages and the client from bot.proto, with no need for protoc.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=bot.proto");
    let descriptors = protox::compile(["bot.proto"], ["."])?;
    tonic_prost_build::configure()
        .build_server(false)
        .compile_fds(descriptors)?;
    Ok(())
}
