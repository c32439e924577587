//! A D-Bus session of the test's own, with a notification service and a tray on it.

use std::collections::HashMap;

use tokio::sync::watch;
use zbus::{
    Connection, connection,
    message::Header,
    zvariant::{OwnedObjectPath, OwnedValue, Value},
};

use crate::support::{
    process::{Process, soon},
    stage::Stage,
};

const NOTIFICATIONS: &str = "org.freedesktop.Notifications";
const NOTIFICATIONS_PATH: &str = "/org/freedesktop/Notifications";

/// It names no folder of services, so it can start none of the machine's.
const CONFIG: &str = r#"<busconfig><type>session</type><listen>{address}</listen><policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
</policy></busconfig>"#;

#[derive(Clone, Debug)]
pub struct Notification {
    id: u32,
    pub title: String,
    pub body: String,
}

struct Notifications(watch::Sender<Vec<Notification>>);

#[zbus::interface(name = "org.freedesktop.Notifications")]
impl Notifications {
    fn get_capabilities(&self) -> Vec<&str> {
        vec!["actions", "body", "body-markup"]
    }

    #[expect(clippy::too_many_arguments, reason = "the specification has these")]
    fn notify(
        &self,
        _app: &str,
        _replaces: u32,
        _icon: &str,
        title: String,
        body: String,
        _actions: Vec<String>,
        _hints: HashMap<String, OwnedValue>,
        _timeout: i32,
    ) -> u32 {
        let mut id = 0;
        self.0.send_modify(|all| {
            id = all.len() as u32 + 1;
            all.push(Notification { id, title, body });
        });
        id
    }
}

/// Knows the owner and the path of the latest icon.
struct Tray(watch::Sender<Option<(String, String)>>);

#[zbus::interface(name = "org.kde.StatusNotifierWatcher")]
impl Tray {
    fn register_status_notifier_item(&self, path: String, #[zbus(header)] header: Header<'_>) {
        let owner = header.sender().expect("the bus names it").to_string();
        self.0.send_replace(Some((owner, path)));
    }

    #[zbus(property)]
    fn is_status_notifier_host_registered(&self) -> bool {
        true
    }
}

/// Of a menu: its id, its properties, and the items in it.
type Item = (i32, HashMap<String, OwnedValue>, Vec<OwnedValue>);

pub struct Bus {
    address: String,
    connection: Connection,
    notifications: watch::Receiver<Vec<Notification>>,
    icon: watch::Receiver<Option<(String, String)>>,
    _daemon: Process,
}

impl Bus {
    pub async fn start(stage: &Stage) -> Self {
        let address = format!("unix:path={}", stage.path("bus").display());
        stage.write("bus.xml", CONFIG.replace("{address}", &address));
        let mut command = stage.command("dbus-daemon");
        command.args(["--nofork", "--print-address", "--config-file"]);
        let mut daemon = Process::start(command.arg(stage.path("bus.xml")));
        daemon.stdout.until("\n").await;

        let (notified, notifications) = watch::channel(Vec::new());
        let (registered, icon) = watch::channel(None);
        let connection = async {
            connection::Builder::address(address.as_str())?
                .serve_at(NOTIFICATIONS_PATH, Notifications(notified))?
                .serve_at("/StatusNotifierWatcher", Tray(registered))?
                .name(NOTIFICATIONS)?
                .name("org.kde.StatusNotifierWatcher")?
                .build()
                .await
        };
        Self {
            connection: connection.await.expect("the bus takes our services"),
            address,
            notifications,
            icon,
            _daemon: daemon,
        }
    }

    /// What puts a program on this bus.
    pub fn variable(&self) -> (&str, &str) {
        ("DBUS_SESSION_BUS_ADDRESS", &self.address)
    }

    /// Waits for a notification with `text` in its title, and gives all that there have been.
    pub async fn notified(&self, text: &str) -> Vec<Notification> {
        let mut all = self.notifications.clone();
        let come = all.wait_for(|all| all.iter().any(|one| one.title.contains(text)));
        let all = soon("a notification", come).await;
        all.expect("the service runs").clone()
    }

    pub async fn click(&self, notification: &Notification) {
        let body = (notification.id, "default");
        let sent = self.connection.emit_signal(
            None::<&str>,
            NOTIFICATIONS_PATH,
            NOTIFICATIONS,
            "ActionInvoked",
            &body,
        );
        sent.await.expect("the bus runs");
    }

    pub async fn shows_icon(&self) -> bool {
        let status = self.of_icon("Status").await;
        status.is_some_and(|(_, status)| *status == Value::from("Active"))
    }

    /// Chooses from the icon's menu, and says whether that has such an item yet.
    pub async fn choose(&self, label: &str) -> bool {
        const MENU: Option<&str> = Some("com.canonical.dbusmenu");
        let (owner, path) = self.of_icon("Menu").await.expect("an icon");
        let (owner, path) = (
            Some(owner.as_str()),
            OwnedObjectPath::try_from(path).expect("a path"),
        );
        let whole = (0, -1, vec!["label"]);
        let reply = self
            .connection
            .call_method(owner, &path, MENU, "GetLayout", &whole)
            .await;
        let (_revision, (_, _, items)): (u32, Item) = reply
            .expect("a menu")
            .body()
            .deserialize()
            .expect("its layout");
        let is_it = |shown: &OwnedValue| **shown == Value::from(label);
        let mut items = items
            .into_iter()
            .map(|item| Item::try_from(item).expect("an item"));
        let Some((id, ..)) = items.find(|item| item.1.get("label").is_some_and(is_it)) else {
            return false;
        };
        let click = (id, "clicked", Value::from(0), 0u32);
        // An app that quits on it may not live to reply.
        drop(
            self.connection
                .call_method(owner, &path, MENU, "Event", &click)
                .await,
        );
        true
    }

    /// The icon's owner, and one of its properties.
    async fn of_icon(&self, property: &str) -> Option<(String, OwnedValue)> {
        let (owner, path) = self.icon.borrow().clone()?;
        let (properties, wanted) = (
            Some("org.freedesktop.DBus.Properties"),
            ("org.kde.StatusNotifierItem", property),
        );
        let reply = self
            .connection
            .call_method(
                Some(owner.as_str()),
                path.as_str(),
                properties,
                "Get",
                &wanted,
            )
            .await;
        Some((owner, reply.ok()?.body().deserialize().expect("a value")))
    }
}
