//! A loopback port that passes connections on to another, until a test cuts them.

use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::{mpsc, oneshot},
    task::JoinSet,
};

/// Stops when it is dropped.
pub struct Relay {
    pub port: u16,
    cuts: mpsc::UnboundedSender<oneshot::Sender<()>>,
}

impl Relay {
    pub async fn to(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let port = listener.local_addr().expect("it is bound").port();
        let (cuts, mut asked) = mpsc::unbounded_channel::<oneshot::Sender<()>>();
        tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                tokio::select! {
                    Ok((mut near, _)) = listener.accept() => {
                        connections.spawn(async move {
                            let mut far = TcpStream::connect(("127.0.0.1", target)).await?;
                            copy_bidirectional(&mut near, &mut far).await
                        });
                    }
                    cut = asked.recv() => {
                        let Some(done) = cut else { return };
                        connections.shutdown().await;
                        done.send(()).expect("the test waits for it");
                    }
                }
            }
        });
        Self { port, cuts }
    }

    /// Closes the connections that are open. New ones go through.
    pub async fn cut(&self) {
        let (done, cut) = oneshot::channel();
        self.cuts.send(done).expect("the relay runs");
        cut.await.expect("the relay runs");
    }
}
