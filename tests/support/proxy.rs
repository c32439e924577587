//! A proxy that speaks SOCKS5 (RFC 1928 and 1929) and HTTP. Whichever host it is asked for, it
//! connects only to that port on loopback.

use std::{
    io,
    net::Ipv4Addr,
    sync::{Arc, Mutex},
};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional},
    net::{TcpListener, TcpStream},
};

const USER: &str = "ada";
const PASSWORD: &str = "p@ss";
/// Those two, as an HTTP proxy is sent them.
const BASIC: &str = "Basic YWRhOnBAc3M=";

type Client = BufReader<TcpStream>;

/// It ends with the test's runtime.
pub struct Proxy {
    port: u16,
    hosts: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let port = listener.local_addr().expect("it is bound").port();
        let hosts = Arc::<Mutex<Vec<String>>>::default();
        let seen = hosts.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(serve(BufReader::new(client), seen.clone()));
            }
        });
        Self { port, hosts }
    }

    /// With the password that it demands.
    pub fn url(&self, scheme: &str) -> String {
        let password = PASSWORD.replace('@', "%40");
        format!("{scheme}://{USER}:{password}@127.0.0.1:{}", self.port)
    }

    /// Those that it was asked for, sorted, each once.
    pub fn hosts(&self) -> Vec<String> {
        let mut hosts = self.hosts.lock().expect("not poisoned").clone();
        hosts.sort();
        hosts.dedup();
        hosts
    }
}

struct Wanted {
    host: String,
    port: u16,
    /// For the client, once the connection stands.
    reply: &'static [u8],
    /// For the server.
    request: String,
}

async fn serve(mut client: Client, seen: Arc<Mutex<Vec<String>>>) -> io::Result<()> {
    let wanted = match client.fill_buf().await? {
        [5, ..] => socks(&mut client).await?,
        _ => http(&mut client).await?,
    };
    seen.lock().expect("not poisoned").push(wanted.host);
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, wanted.port)).await?;
    client.write_all(wanted.reply).await?;
    server.write_all(wanted.request.as_bytes()).await?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}

async fn socks(client: &mut Client) -> io::Result<Wanted> {
    const BY_PASSWORD: u8 = 2;
    client.read_u8().await?;
    if !counted(client).await?.contains(&BY_PASSWORD) {
        return refuse(client, &[5, 0xff]).await;
    }
    client.write_all(&[5, BY_PASSWORD]).await?;
    client.read_u8().await?;
    if counted(client).await? != USER.as_bytes() || counted(client).await? != PASSWORD.as_bytes() {
        return refuse(client, &[1, 1]).await;
    }
    client.write_all(&[1, 0]).await?;
    let host = match client.read_u32().await?.to_be_bytes() {
        [5, 1, 0, 1] => Ipv4Addr::from(client.read_u32().await?).to_string(),
        [5, 1, 0, 3] => String::from_utf8_lossy(&counted(client).await?).into_owned(),
        _ => return refuse(client, &[5, 8, 0, 1, 0, 0, 0, 0, 0, 0]).await,
    };
    Ok(Wanted {
        host,
        port: client.read_u16().await?,
        reply: &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        request: String::new(),
    })
}

async fn http(client: &mut Client) -> io::Result<Wanted> {
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") && client.read_line(&mut request).await? > 0 {}
    if !request.contains(BASIC) {
        return refuse(client, b"HTTP/1.1 407 -\r\nContent-Length: 0\r\n\r\n").await;
    }
    let target = request.split([' ', '/']).nth(3).expect("a whole URL");
    let (host, port) = target.split_once(':').expect("a port");
    Ok(Wanted {
        host: host.to_owned(),
        port: port.parse().expect("a number"),
        reply: &[],
        request,
    })
}

async fn counted(client: &mut Client) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}

async fn refuse(client: &mut Client, reply: &[u8]) -> io::Result<Wanted> {
    client.write_all(reply).await?;
    Err(io::ErrorKind::PermissionDenied.into())
}
