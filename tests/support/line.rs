//! A way for a command under test to signal, and to be held.

use tokio::net::{TcpListener, TcpStream};

use crate::support::process::soon;

/// A loopback port by which a command shows that it is alive, and the test lets it go on.
pub struct Line(TcpListener);

impl Line {
    pub async fn open() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").await.expect("a free port"))
    }

    /// A command that connects, and then runs `then` with the connection as descriptor 3.
    pub fn dial(&self, then: &str) -> String {
        let port = self.0.local_addr().expect("it is bound").port();
        format!("bash -c 'exec 3<>/dev/tcp/127.0.0.1/{port} && {then}'")
    }

    pub async fn pick_up(&self) -> TcpStream {
        soon("a command to connect", self.0.accept())
            .await
            .expect("a connection")
            .0
    }
}
