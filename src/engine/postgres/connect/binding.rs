//! `channel_binding=require`: a SCRAM login that is tied to the server's certificate, so that
//! nobody in between can pass it on. The driver has no such login, so it is made on its behalf.

use std::io::{self, ErrorKind};

use bytes::BytesMut;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256_PLUS, ScramSha256};
use postgres_protocol::message::frontend;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};
use tokio_rustls::client::TlsStream;

use super::der;
use super::failure::Failure;

/// The server's three turns in a SASL login.
const OFFER: [u8; 4] = [0, 0, 0, 10];
const CHALLENGE: [u8; 4] = [0, 0, 0, 11];
const PROOF: [u8; 4] = [0, 0, 0, 12];
/// No message of a login comes near this.
const LONGEST_MESSAGE: u32 = 1 << 16;

/// Takes the driver's first message, and logs in. What the driver hears next is the server's
/// welcome, or its refusal.
pub(super) async fn log_in(
    driver: &mut UnixStream,
    server: &mut TlsStream<TcpStream>,
    password: &str,
) -> Result<(), Failure> {
    let certificate = server.get_ref().1.peer_certificates().and_then(<[_]>::first);
    let hash = certificate.and_then(|bytes| fingerprint(bytes)).ok_or(Failure::Unbound)?;
    let binding = ChannelBinding::tls_server_end_point(hash);
    let mut scram = ScramSha256::new(password.as_bytes(), binding);
    let mut reply = BytesMut::from(&*message(driver).await?);
    loop {
        server.write_all(&reply.split()).await?;
        server.flush().await?;
        let (kind, message) = (server.read_u8().await?, message(server).await?);
        let turn = message.get(4..).and_then(<[u8]>::split_first_chunk);
        match (kind, turn) {
            (b'E', _) => return Ok(driver.write_all(&[&[kind], &*message].concat()).await?),
            (b'R', Some((&OFFER, names))) if offers_binding(names) => {
                frontend::sasl_initial_response(SCRAM_SHA_256_PLUS, scram.message(), &mut reply)?;
            }
            (b'R', Some((&CHALLENGE, challenge))) => {
                scram.update(challenge).map_err(|_| Failure::Unbound)?;
                frontend::sasl_response(scram.message(), &mut reply)?;
            }
            (b'R', Some((&PROOF, proof))) => return scram.finish(proof).or(Err(Failure::Unbound)),
            _ => return Err(Failure::Unbound),
        }
    }
}

fn offers_binding(names: &[u8]) -> bool {
    names.split(|byte| *byte == 0).any(|name| name == SCRAM_SHA_256_PLUS.as_bytes())
}

/// A message from its length on.
async fn message(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = stream.read_u32().await?;
    let rest = length.checked_sub(4).filter(|rest| *rest <= LONGEST_MESSAGE);
    let mut body = vec![0; rest.ok_or(ErrorKind::InvalidData)? as usize];
    stream.read_exact(&mut body).await?;
    Ok([&length.to_be_bytes()[..], &body].concat())
}

/// A certificate's hash by the function that signed it, or by SHA-256 for MD5 and SHA-1.
fn fingerprint(certificate: &[u8]) -> Option<Vec<u8>> {
    const RSA: [u8; 8] = [0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 0x01, 0x01];
    const ECDSA: [u8; 7] = [0x2a, 0x86, 0x48, 0xce, 0x3d, 0x04, 0x03];
    /// RSA-PSS names the bare function among its parameters.
    const SHA2: [u8; 8] = [0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, 0x02];
    let (_signed, rest) = der::element(der::element(certificate)?.0)?;
    let algorithm = der::element(rest)?.0;
    let number_in = |family: &[u8]| {
        let mut places = algorithm.windows(family.len() + 1);
        places.find_map(|bytes| bytes.strip_prefix(family)?.first().copied())
    };
    Some(match (number_in(&RSA), number_in(&ECDSA), number_in(&SHA2)) {
        (Some(14), ..) | (_, Some(1), _) | (.., Some(4)) => Sha224::digest(certificate).to_vec(),
        (Some(12), ..) | (_, Some(3), _) | (.., Some(2)) => Sha384::digest(certificate).to_vec(),
        (Some(13), ..) | (_, Some(4), _) | (.., Some(3)) => Sha512::digest(certificate).to_vec(),
        _ => Sha256::digest(certificate).to_vec(),
    })
}
