//! A command that takes too much is ended, under limits that are small enough to reach harmlessly.

use convene_process::Limits;
use convene_protocol::{Exit, Resource};
use convene_workspace::{Environment, Worktree};

use crate::support::*;

async fn limited(site: &Site) -> Worktree {
    let limits = Limits {
        memory_bytes: 100 << 20,
        processes: 30,
        disk_bytes: 20 << 20,
    };
    site.worktree(&Environment {
        limits,
        ..Default::default()
    })
    .await
    .2
}

#[tokio::test]
async fn memory_and_processes_are_counted_over_all_that_a_command_starts() {
    const HOG: &str = "python3 -c 'import time; a = b\"x\" * (60 << 20); time.sleep(600)'";
    in_every_mode(
        "limits::memory_and_processes_are_counted_over_all_that_a_command_starts",
        || Site::new("touch a"),
        async |site| {
            let tree = limited(&site).await;
            for (command, resource, most) in [
                (&*format!("({HOG} &); {HOG}"), Resource::Memory, 100),
                (
                    "for n in $(seq 40); do sleep 600 & done; wait",
                    Resource::Processes,
                    30,
                ),
            ] {
                assert_eq!(
                    failure(&tree, command).await.exit,
                    Exit::OverLimit { resource, most }
                );
            }
            // Forks share their pages.
            let forks =
                "import os, time; a = b'x' * (50 << 20); os.fork(); os.fork(); time.sleep(1.5)";
            output(&tree, &format!("python3 -c \"{forks}\"")).await;
        },
    )
    .await;
}

#[tokio::test]
async fn files_in_a_sandboxs_memory_count_as_memory() {
    let site = Site::new("touch a");
    let result = failure(
        &limited(&site).await,
        "head -c 150M /dev/zero > /dev/shm/a; sleep 600",
    )
    .await;
    assert!(matches!(
        result.exit,
        Exit::OverLimit {
            resource: Resource::Memory,
            ..
        }
    ));
}

/// On a disk of its own, since other tests free room meanwhile.
#[tokio::test]
async fn a_command_that_fills_the_disk_is_ended_and_the_room_comes_back() {
    const TEST: &str = "limits::a_command_that_fills_the_disk_is_ended_and_the_room_comes_back";
    let Some(site) = Site::of_parent() else {
        let own_disk = format!(
            r#"mkdir 'app data'; exec unshare -Urm sh -c 'mount -t tmpfs -o size=64m small "app data" && exec "$0" --exact {TEST}' "$0""#
        );
        return Site::new("touch a").passes_as_child(TEST, &own_disk);
    };
    let (_, _, tree) = site.worktree(&Default::default()).await;
    output(&tree, "echo work > b").await;
    for command in [
        "cat /dev/zero > /tmp/large",
        "echo more >> b; cat /dev/zero > large; sleep 600",
    ] {
        let exit = failure(&tree, command).await.exit;
        assert!(
            matches!(
                exit,
                Exit::OverLimit {
                    resource: Resource::Disk,
                    ..
                }
            ),
            "{exit:?}"
        );
    }
    assert_eq!(
        output(&tree, "head -c 40M /dev/zero > /tmp/fits; ls; cat b").await,
        "a\nb\nwork\nmore\n"
    );
}
