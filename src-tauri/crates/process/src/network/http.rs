//! The proxy's side of one connection. It looks at no more than where each request is going.

use std::{convert::Infallible, io, sync::Mutex};

use convene_protocol::Reach;
use http_body_util::{Either, Full};
use hyper::{
    Method, Request, Response, StatusCode,
    body::{Bytes, Incoming},
    client,
    header::{HOST, PROXY_AUTHORIZATION},
    server,
    service::service_fn,
    upgrade::{self, OnUpgrade},
};
use hyper_util::rt::TokioIo;
use tokio::{io::copy_bidirectional, net::TcpStream};

use super::{Gate, lock, upstream::Route};

type Answer = Response<Either<Incoming, Full<Bytes>>>;
/// Set by a `CONNECT`, which ends the connection's HTTP.
type Tunnel = Mutex<Option<(OnUpgrade, TcpStream)>>;

pub(super) async fn serve(gate: &Gate, client: TcpStream) -> io::Result<()> {
    let tunnel = Tunnel::default();
    let service =
        service_fn(|request| async { Ok::<_, Infallible>(answer(gate, request, &tunnel).await) });
    let serving =
        server::conn::http1::Builder::new().serve_connection(TokioIo::new(client), service);
    serving.with_upgrades().await.map_err(io::Error::other)?;
    let Some((upgrade, mut server)) = lock(&tunnel).take() else {
        return Ok(());
    };
    let mut client = TokioIo::new(upgrade.await.map_err(io::Error::other)?);
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}

async fn answer(gate: &Gate, request: Request<Incoming>, tunnel: &Tunnel) -> Answer {
    let (uri, is_tunnel) = (request.uri(), request.method() == Method::CONNECT);
    let host = uri
        .host()
        .filter(|_| is_tunnel || uri.scheme_str() == Some("http"));
    let Some(host) = host.and_then(|host| Reach::of_host(host, uri.port_u16().unwrap_or(80)))
    else {
        return says(
            StatusCode::BAD_REQUEST,
            "This is Convene's proxy, and the request names no host.".into(),
        );
    };
    if !gate.admits(&host) {
        let text = format!(
            "Convene's sandbox does not let commands reach {host}. If the command fails, the user is asked, unless they have refused it."
        );
        return says(StatusCode::FORBIDDEN, text);
    }
    let answer = match is_tunnel {
        true => connect(&host, request, tunnel).await,
        false => forward(&host, request).await,
    };
    answer.unwrap_or_else(|error| {
        tracing::info!(%error, %host, "a command's host was not reached");
        says(
            StatusCode::BAD_GATEWAY,
            format!("Convene's proxy could not reach {host}: {error}"),
        )
    })
}

async fn connect(host: &Reach, request: Request<Incoming>, tunnel: &Tunnel) -> io::Result<Answer> {
    let server = Route::to(host, "https")?.stream().await?;
    *lock(tunnel) = Some((upgrade::on(request), server));
    Ok(Response::new(Either::Right(Full::default())))
}

async fn forward(host: &Reach, mut request: Request<Incoming>) -> io::Result<Answer> {
    let route = Route::to(host, "http")?;
    // A server that hosts many names goes by this header, so it must be the name that was allowed.
    let authority = request.uri().authority().map_or("", |it| it.as_str());
    let named = authority.rsplit('@').next().unwrap_or_default().parse();
    let headers = request.headers_mut();
    headers.insert(HOST, named.map_err(io::Error::other)?);
    headers.remove(PROXY_AUTHORIZATION);
    headers.remove("proxy-connection");
    let server = match route.http_proxy() {
        Some(proxy) => {
            headers.extend(route.authorization().map(|it| (PROXY_AUTHORIZATION, it)));
            proxy.await?
        }
        None => {
            let path = request.uri().path_and_query().map_or("/", |it| it.as_str());
            *request.uri_mut() = path.parse().map_err(io::Error::other)?;
            route.stream().await?
        }
    };
    let handshake = client::conn::http1::handshake(TokioIo::new(server)).await;
    let (mut sender, connection) = handshake.map_err(io::Error::other)?;
    // It ends with the answer's body.
    tokio::spawn(connection);
    let response = sender.send_request(request).await;
    Ok(response.map_err(io::Error::other)?.map(Either::Left))
}

fn says(status: StatusCode, text: String) -> Answer {
    let mut response = Response::new(Either::Right(Full::from(text + "\n")));
    *response.status_mut() = status;
    response
}
